"""The tables of published methods in docs/results.md, on MNIST and on other data. Runs in --out are not repeated.

The methods that pretrain as DEC does take its pretrained weights, which gives the result of running them whole.
"""

import argparse
import statistics
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits

from common import metrics_of, spread, sweep
from deepcluster_plugins.datasets import Mnist
from labelled import accuracy, pendigits, usps

SETS = {
    "digits": lambda: (load_digits().images, load_digits().target),
    "pendigits": pendigits,
    "usps": usps,
    "mnist": lambda: ((digits := Mnist().load()).x, digits.labels),
}
FIRST = "dec_mnist"
FOLLOWERS = ["idec_mnist", "dcn_mnist", "vade_mnist", "jule_mnist", "ccnn_mnist", "den_mnist"]


def measure(name: str, options: argparse.Namespace) -> None:
    """Print a line for k-means and for each recipe, on one set."""
    (x, y), seeds = SETS[name](), range(options.seeds)
    np.savez(data := options.out / f"{name}.npz", x=x, y=y)

    def run(recipe: str, pretrained: list[Path] | None = None) -> list[Path]:
        cases = [{"seed": seed} for seed in seeds]
        for case, earlier in zip(cases, pretrained or (), strict=False):
            case["stages.pretrain"] = {"start_from": {"run": str(earlier.resolve()), "after": "pretrain"}}
        folders = sweep(recipe, options.out / f"{name}-{recipe}", cases, "--data", data, "-k10", OMP_NUM_THREADS="1")
        runs = [metrics_of(folder) for folder in folders]
        starts = [next(stage["accuracy"] for stage in one["stages"].values() if "accuracy" in stage) for one in runs]
        scores = spread((one["accuracy"] for one in runs), 100)
        print(f"| {name} | {recipe} | {100 * statistics.median(starts):.2f} | {scores} |", flush=True)
        return folders

    found = (KMeans(10, n_init=10, random_state=seed).fit_predict(x.reshape(len(x), -1).astype("f4")) for seed in seeds)
    print(f"| {name} | k-means | | {spread((accuracy(y, one) for one in found), 100)} |", flush=True)
    pretrained = run(FIRST)
    for recipe in FOLLOWERS:
        run(recipe, pretrained)
    run("dac")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", choices=list(SETS))
    parser.add_argument("--out", type=Path, required=True, help="a folder for the runs")
    parser.add_argument("--seeds", type=int, default=3, help="how many, from 0")
    parser.add_argument("--jobs", type=int, default=2, help="sets at a time; at most one per core")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    print("| data | recipe | start | accuracy |\n|---|---|---|---|")
    with ThreadPoolExecutor(options.jobs) as pool:
        list(pool.map(lambda name: measure(name, options), options.sets))

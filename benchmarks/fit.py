"""`dcluster fit` with no option but -k, beside other methods on the same features. It prints a table and draws a plot.

The real data is looked for in $DCLUSTER_DATA, in folders named as below. Results that are already in --out are kept.
"""

import argparse
import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import datasets
from sklearn.cluster import KMeans

from common import dcluster, peer, spread
from deepcluster_core import DeepClusterer, load_run
from deepcluster_core.recipe.overrides import Override
from deepcluster_core.recipe.sources import source_for
from deepcluster_core.registry.catalogue import installed
from labelled import DATA, accuracy, pendigits, usps

MOST_ROWS = {"umap": 20_000, "dec": 2_000}
SEEDS = range(5)


# A name or a path with its label column, or a function that gives rows and labels.
SETS: dict[str, tuple[object, str | int | None] | Callable[[], Any]] = {
    "iris": lambda: datasets.load_iris(return_X_y=True),
    "wine": lambda: datasets.load_wine(return_X_y=True),
    "penguins": (DATA / "penguins/penguins_raw.csv", "Species"),
    "cancer": lambda: datasets.load_breast_cancer(return_X_y=True),
    "titanic": (DATA / "titanic/titanic_raw.csv", "survived"),
    "flowers4": (DATA / "flowers4", None),
    "moons": lambda: datasets.make_moons((1_200, 300), noise=0.07, random_state=0),
    "digits": ("digits", None),
    "bbc_news": (DATA / "bbc_news/corpus.tsv", 2),
    "blobs": lambda: datasets.make_blobs([4_000, 500, 100, 40], n_features=10, cluster_std=3, random_state=0),
    "usps": usps,
    "pendigits": pendigits,
    "adult": (DATA / "adult/adult-train.csv.gz", 14),
    "fashion_mnist": ("fashion_mnist", None),
    "mnist": ("mnist", None),
}
METHODS = {"fit": "dcluster fit", "kmeans": "k-means", "umap": "UMAP + GMM", "dec": "ClustPy's DEC"}


def ours(name: str, out: Path) -> dict[str, Any]:
    """Time the command on the first seed. The others run in this process, which gives the same result sooner."""
    if callable(where := SETS[name]):
        np.savez(out / f"{name}.npz", **dict(zip("xy", where(), strict=True)))
        where = out / f"{name}.npz", None
    data, label = str(where[0]), where[1]
    dataset = source_for(data, [] if label is None else [Override("data.label", label)], installed()).load()
    labels, count = np.asarray(dataset.labels), len(set(dataset.labels))
    seconds = dcluster("fit", data, "-k", count, *([] if label is None else ["--label", label]), "--out", out / name)
    first = load_run(out / name)
    # A pretrained network's features do not depend on the seed, and take minutes.
    pretrained = name == "flowers4"
    x = np.load(out / name / "embeddings.npy") if pretrained else first.predictor_.preprocessed(dataset.x)
    again = {"recipe": first.recipe, "settings": {"preprocess": []} if pretrained else {}}
    others = [
        DeepClusterer(**again, random_state=seed).fit_predict(x if pretrained else dataset.x) for seed in SEEDS[1:]
    ]
    np.savez(out / f"{name}-features.npz", x=x.reshape(len(x), -1), y=labels.astype(str), clusters=count)
    return {"accuracy": [accuracy(labels, one) for one in (first.labels_, *others)], "seconds": seconds}


def theirs(method: str, name: str, out: Path, python: str) -> dict[str, Any] | None:
    """Run another method on the features that `fit` made. Only its own work is timed."""
    with np.load(path := out / f"{name}-features.npz") as features:
        x, labels, count = features["x"], features["y"], int(features["clusters"])
    if method == "kmeans":
        started = time.perf_counter()
        found = [KMeans(count, n_init=10 if x.size < 1e7 else 3, random_state=s).fit_predict(x) for s in SEEDS]
        return {
            "accuracy": [accuracy(labels, one) for one in found],
            "seconds": (time.perf_counter() - started) / len(found),
        }
    if len(x) > MOST_ROWS[method]:
        return None
    done = peer(python, f"{method}_clusters", path)
    return {"accuracy": [accuracy(labels, done["assigned"])], "seconds": done["seconds"]}


def report(results: dict[str, dict[str, Any]], out: Path, plot: Path) -> None:
    """Print the table, and draw accuracy against time."""
    from matplotlib.figure import Figure

    print(f"| data | rows | classes | largest : smallest | {' | '.join(METHODS.values())} | fit, seconds |")
    print("|---" * (5 + len(METHODS)) + "|")
    figure, leads = Figure((11, 6.4), dpi=90, layout="constrained"), []
    for axes, (name, found) in zip(figure.subplots(3, 5, sharex=True, sharey=True).flat, results.items(), strict=False):
        sizes = np.unique(np.load(out / f"{name}-features.npz")["y"], return_counts=True)[1]
        medians = {method: 100 * statistics.median(one["accuracy"]) for method, one in found.items() if one}
        cells = [
            spread(found[method]["accuracy"], 100, 1) if method in {"fit", "kmeans"} else f"{medians[method]:.1f}"
            if method in medians else "" for method in METHODS
        ]  # fmt: skip
        facts = f"{name} | {sizes.sum():,} | {len(sizes)} | {sizes.max() / sizes.min():.1f}"
        print(f"| {facts} | {' | '.join(cells)} | {found['fit']['seconds']:.0f} |")
        leads.append(medians["fit"] - medians["kmeans"])
        for number, method in enumerate(METHODS):
            point = (found[method]["seconds"], medians[method]) if method in medians else ([], [])
            axes.plot(*point, "osD^"[number], color=f"C{number}", label=METHODS[method])
        axes.set(title=name, xscale="log", ylim=(35, 104))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4, frameon=False)
    figure.supxlabel("seconds")
    figure.supylabel("accuracy, percent")
    figure.savefig(plot)
    print(f"Lead over k-means: mean {statistics.mean(leads):+.1f}, least {min(leads):+.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(SETS))
    parser.add_argument("--methods", nargs="+", default=list(METHODS), choices=METHODS)
    parser.add_argument("--out", type=Path, required=True, help="a folder for the runs")
    parser.add_argument("--peer-python", default=sys.executable, help="an interpreter that has the peers, if not this")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    results: dict[str, dict[str, Any]] = {name: {} for name in options.sets}
    for name in options.sets:
        for method in METHODS:
            if not (kept := options.out / f"{name}-{method}.json").exists() and method in options.methods:
                found = (
                    ours(name, options.out)
                    if method == "fit"
                    else theirs(method, name, options.out, options.peer_python)
                )
                kept.write_text(json.dumps(found))
            results[name][method] = json.loads(kept.read_text()) if kept.exists() else None
    report(results, options.out, options.out / "fit.png")

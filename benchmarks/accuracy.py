"""The accuracy tables of docs/results.md: every seed of every row, with the median and the range."""

import argparse
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from common import column_of, logistic_test_error, run, spread
from labelled import DATA
from results import record


class Row(NamedTuple):
    recipe: str
    seeds: int
    settings: tuple[str, ...] = ()
    data: Path | str | None = None


NO_PRETRAINING = ("stages.pretrain=null",)
FEW_LABELS = ("split.labelled=1000", "stages.finetune.patience=null")  # early stopping would read more labels
LOSSES = "stages.cluster.updates.autoencoder.losses"
ROWS = {
    "dac_mnist": Row("dac_mnist", 20),
    "dac_mnist_no_adversary": Row("dac_mnist", 1, (f"{LOSSES}.fool=0",)),
    "dac_mnist_no_regroup": Row("dac_mnist", 1, (f"{LOSSES}.regroup=null",)),
    "dac_ensemble_mnist": Row("dac_ensemble_mnist", 1),
    "dac_conv_mnist": Row("dac_conv_mnist", 3),
    "gmm_mnist": Row("gmm_mnist", 1),
    "dac_digits": Row("dac_digits", 5),
    "dac_contrastive_mnist": Row("dac_contrastive_mnist", 1),
    "contrastive_mnist": Row("contrastive_mnist", 5),
    "contrastive_best_mnist": Row("contrastive_best_mnist", 5),
    "contrastive_mi_mnist": Row("contrastive_mi_mnist", 1),
    "dac_rbm_mnist": Row("dac_rbm_mnist", 1),
    "dac_usps": Row("dac", 3, ("clusters=10",), DATA / "usps/usps.h5"),
    "fit_usps": Row("default_images", 3, ("clusters=10",), DATA / "usps/usps.h5"),
    "fit_fashion_mnist": Row("default_images", 3, ("clusters=10",), "fashion_mnist"),
    "fit_bbc_news": Row("default_text", 3, ("clusters=5", "data.label=2"), DATA / "bbc_news/corpus.tsv"),
    "fit_flowers4": Row("default_photos", 3, ("clusters=4",), DATA / "flowers4"),
    "dbn_mnist": Row("dbn_mnist", 3),
    "dbn_mnist_no_pretraining": Row("dbn_mnist", 2, NO_PRETRAINING),
    "dbn_mnist_1000": Row("dbn_mnist", 3, FEW_LABELS),
    "dbn_mnist_1000_no_pretraining": Row("dbn_mnist", 3, FEW_LABELS + NO_PRETRAINING),
    "dbn_images": Row("dbn_images", 3, data=DATA / "flowers4"),
}


def logistic_on_pixels(photos: Path, run_folder: Path) -> float:
    """Return the test error of logistic regression on a run's own pixels and split."""
    from deepcluster_plugins.images import Images

    dataset = Images(path=str(photos)).load()
    pixels = dataset.x.reshape(len(dataset.x), -1) / 255
    return logistic_test_error(pixels, dataset.labels, column_of(run_folder, "split"))


def measure(name: str, seed: int, options: argparse.Namespace) -> dict[str, Any]:
    """Run one seed of one row."""
    row, out = ROWS[name], options.out / f"{name}-{seed}"
    data = ("--data", row.data) if row.data else ()
    threads = {"OMP_NUM_THREADS": str(max(1, (os.cpu_count() or 1) // options.jobs))} if options.jobs > 1 else {}
    metrics = run(row.recipe, out, "--seed", seed, *data, settings=row.settings, **threads)
    print(f"{name}, seed {seed}, {metrics['device']}: {metrics['accuracy']:.4f}, {metrics['wall']:.0f} s", flush=True)
    if "test_error" in metrics:
        beside = {"logistic regression": logistic_on_pixels(Path(row.data), out)} if row.data else {}
        return {"test error": metrics["test_error"], **beside}
    start = metrics["stages"].get("cluster.init")
    return ({"start": start["accuracy"]} if start else {}) | {"accuracy": metrics["accuracy"]}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="+", choices=list(ROWS))
    parser.add_argument("--seeds", type=int, help="how many, from 0, in place of the row's own number")
    parser.add_argument("--jobs", type=int, default=1, help="runs at a time")
    parser.add_argument("--out", type=Path, help="keep the run folders here")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.jobs) as pool:
        options.out = options.out or Path(scratch)
        runs = {
            name: [pool.submit(measure, name, seed, options) for seed in range(options.seeds or ROWS[name].seeds)]
            for name in options.rows
        }
        for name, futures in runs.items():
            each = [future.result() for future in futures]
            figures = {key: spread((one[key] for one in each), 100) for key in each[0]}
            table = "classifying" if "test error" in figures else "clustering"
            record(table, {"row": f"`{name}`", "seeds": len(each), **figures})

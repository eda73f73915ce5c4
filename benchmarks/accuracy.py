"""The accuracy tables of docs/results.md: every seed of every row, with the median and the range."""

import argparse
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from common import column_of, logistic_test_error, run, spread


class Row(NamedTuple):
    recipe: str
    seeds: int
    settings: tuple[str, ...] = ()


NO_PRETRAINING = ("stages.pretrain=null",)
FEW_LABELS = ("split.labelled=1000", "stages.finetune.patience=null")  # early stopping would read more labels
SOFTMAX = ("model.head=softmax", "stages.cuts=null")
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
    "dbn_mnist": Row("dbn_mnist", 3),
    "dbn_mnist_no_pretraining": Row("dbn_mnist", 2, NO_PRETRAINING),
    "dbn_mnist_1000": Row("dbn_mnist", 3, FEW_LABELS),
    "dbn_mnist_1000_no_pretraining": Row("dbn_mnist", 3, FEW_LABELS + NO_PRETRAINING),
    "photos": Row("dbn_images", 3),
    "photos_softmax": Row("dbn_images", 3, SOFTMAX),
    "photos_clusters": Row("dbn_clusters", 3),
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
    data = ("--data", options.photos) if name.startswith("photos") else ()
    threads = {"OMP_NUM_THREADS": str(max(1, (os.cpu_count() or 1) // options.jobs))} if options.jobs > 1 else {}
    metrics = run(row.recipe, out, "--seed", seed, *data, settings=row.settings, **threads)
    figures = {key: metrics[key] for key in ("accuracy", "nmi", "ari")}
    if "test_error" in metrics:
        figures = {key: metrics[key] for key in ("validation_error", "test_error")}
    if start := metrics["stages"].get("cluster.init"):
        figures["accuracy at the start"] = start["accuracy"]
    if name == "photos":
        figures["test_error of logistic regression"] = logistic_on_pixels(options.photos, out)
    print(f"{name}, seed {seed}, {metrics['device']}: {figures}, {metrics['wall']:.0f} s", flush=True)
    return figures | {"seconds": metrics["wall"]}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="+", choices=list(ROWS))
    parser.add_argument("--photos", type=Path, help="a folder with a subfolder per class, for the photos rows")
    parser.add_argument("--jobs", type=int, default=1, help="runs at a time; above 1, the times mean little")
    parser.add_argument("--out", type=Path, help="keep the run folders here")
    options = parser.parse_args()
    if options.photos is None and any(name.startswith("photos") for name in options.rows):
        parser.error("the photos rows need --photos")
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.jobs) as pool:
        options.out = options.out or Path(scratch)
        runs = {
            name: [pool.submit(measure, name, s, options) for s in range(ROWS[name].seeds)] for name in options.rows
        }
        for name, futures in runs.items():
            results = [future.result() for future in futures]
            for key in results[0]:
                print(f"== {name}, {key}: {spread((one[key] for one in results), 1 if key == 'seconds' else 100)}")

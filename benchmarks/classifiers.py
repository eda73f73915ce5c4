"""The default classifiers beside logistic regression, on the same features and splits. Runs in --out are not repeated.

A backbone's features are computed once, and every seed reads those.
"""

import argparse
import statistics
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from common import column_of, logistic_test_error, metrics_of, run, spread, sweep
from deepcluster_core import load_run
from deepcluster_plugins.tables import Table
from labelled import DATA
from results import record

TEXTS = "banking77", "googlenews_titles"


def compare(name: str, recipe: str, data: Path, options: argparse.Namespace, *settings: str) -> tuple[float, float]:
    """Print a line, and return our mean test error and that of logistic regression."""
    if data.suffix == ".npz":
        x, y = np.load(data)["x"], np.load(data)["y"]
    else:
        table = Table(path=str(data), label="label").load()
        x, y = table.x, np.asarray(table.labels, str)
    cases = [{"seed": seed} for seed in range(options.seeds)]
    ours, theirs = [], []
    for folder in sweep(recipe, options.out / name, cases, "--data", data, *(f"--set={text}" for text in settings)):
        ours.append(metrics_of(folder)["test_error"])
        features = load_run(folder).predictor_.preprocessing.apply(x)
        theirs.append(logistic_test_error(features, y, column_of(folder, "split")))
    if data.suffix == ".npz":
        record(
            "classifiers", {"data": name, "test error": spread(ours, 100), "logistic regression": spread(theirs, 100)}
        )
    else:
        print(f"{name}: {spread(ours, 100)} against {spread(theirs, 100)}", flush=True)
    return statistics.mean(ours), statistics.mean(theirs)


def features_of(recipe: str, data: Path, out: Path, *arguments: str) -> np.ndarray:
    """Return what a clustering recipe's backbone makes of the data."""
    run(recipe, out, "--data", data, "-k2", "--resume", *arguments, settings=["report=false"])
    return np.load(out / "embeddings.npy")


def photos(options: argparse.Namespace) -> None:
    """Measure `dbn_photos`."""
    out = options.out / "flowers4-features"
    x = features_of("default_photos", DATA / "flowers4", out, "--set=preprocess=[dinov2]")
    np.savez(data := out.with_suffix(".npz"), x=x, y=[Path(file).parts[0] for file in column_of(out, "id")])
    compare("flowers4", "dbn_photos", data, options, "preprocess=[common_scale]")


def texts(options: argparse.Namespace) -> None:
    """Measure `default_classifier` on MiniLM's embeddings, with all labels and with five a class."""
    for name in TEXTS:
        file, out = DATA / f"suite/texts/{name}.csv.gz", options.out / f"{name}-features"
        y = pd.read_csv(file)["label"].to_numpy(str)
        x = features_of("text_minilm", file, out, "--label=label")
        np.savez(data := out.with_suffix(".npz"), x=x, y=y)
        compare(name, "default_classifier", data, options)
        few = pd.Series(y).sample(frac=1, random_state=0).groupby(lambda row, y=y: y[row]).head(5).index
        np.savez(data := options.out / f"{name}-few.npz", x=x[few], y=y[few])
        compare(f"{name}-few", "default_classifier", data, options)


def tables(options: argparse.Namespace) -> None:
    """Measure `default_classifier` on every table."""
    files = sorted(DATA.glob("suite/tables/*.csv.gz"))
    names = {file.name.removesuffix(".csv.gz"): file for file in files}
    errors = [compare(name, "default_classifier", file, options, "data.label=label") for name, file in names.items()]
    ours, theirs = 100 * np.mean(errors, axis=0)
    record(
        "classifiers",
        {"data": f"mean of {len(errors)} tables", "test error": f"{ours:.2f}", "logistic regression": f"{theirs:.2f}"},
    )


if __name__ == "__main__":
    kinds = {kind.__name__: kind for kind in (photos, texts, tables)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="+", choices=list(kinds))
    parser.add_argument("--out", type=Path, required=True, help="a folder for the runs")
    parser.add_argument("--seeds", type=int, default=3, help="how many, from 0")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore")
    for kind in options.kinds:
        kinds[kind](options)

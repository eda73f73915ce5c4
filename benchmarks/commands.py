"""Seconds for every command and estimator method, on a small and a large generated table, and where a run's go."""

import json
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from common import dcluster, save_blobs

SMALL, LARGE = 1_000, 1_000_000
Times = Iterator[tuple[str, float]]


def timed(function: Callable[..., object], *arguments: object) -> float:
    """Return a call's seconds."""
    started = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - started


def table(folder: Path, rows: int) -> pd.DataFrame:
    """Return 12 numbers in different units, a category and a date."""
    groups = save_blobs(folder / "numbers.npy", rows, 12, units=True)
    numbers = pd.DataFrame(np.load(folder / "numbers.npy").round(3)).add_prefix("measure ")
    days = pd.to_timedelta(np.random.default_rng(0).integers(2_000, size=rows), "D")
    return numbers.assign(region=np.array(["north", "south", "west"])[groups % 3], day=pd.Timestamp("2020") + days)


def quick_commands(folder: Path) -> Times:
    """Time those that read no data."""
    for verb in ["--help"], ["list"], ["show", "gmm"], ["validate", "dac_mnist"]:
        yield f"`{verb[0]}`", dcluster(*verb)
    yield "`copy`", dcluster("copy", "dac_mnist", folder / "copy.yaml")
    yield "`new-plugin`", dcluster("new-plugin", "timed", cwd=folder)


def commands(folder: Path, rows: pd.DataFrame) -> Times:
    """Time whole commands on a CSV file."""
    rows.to_csv(data := folder / "rows.csv", index=False)
    rows.head(1).to_csv(folder / "row.csv", index=False)
    yield "`fit`", (whole := dcluster("fit", data, "-k", 8, "--out", folder / "fit"))
    yield "of that, the report", whole - dcluster("fit", data, "-k", 8, "--set=report=false", "--out", folder / "bare")
    yield "`fit -k auto`", dcluster("fit", data, "--out", folder / "auto")
    yield "`fit --repeats 4`", dcluster("fit", data, "-k", 8, "--repeats", 4, "--out", folder / "repeats")
    yield "`predict`", dcluster("predict", folder / "fit", data, "--out", folder / "all.csv")
    yield "`predict`, one row", dcluster("predict", folder / "fit", folder / "row.csv", "--out", folder / "one.csv")
    sweep = "sweep", "default_table", "--data", data, "--grid=clusters=6,8", "--jobs", 2
    yield "`sweep` of two runs at a time", dcluster(*sweep, "--out", folder / "sweep")
    short = "--set=stages.pretrain.epochs=1", "--set=stages.cluster.epochs=1"
    yield (
        "`run dac_digits`, with `epochs: 1`",
        dcluster("run", "dac_digits", "--data", data, *short, "--out", folder / "dac"),
    )
    for stage, facts in json.loads((folder / "dac/metrics.json").read_text())["stages"].items():
        yield f"of that, `{stage}`", facts["seconds"]


def python(folder: Path, rows: pd.DataFrame) -> Times:
    """Time the estimators on a DataFrame, once the libraries are imported."""
    from deepcluster_core import DeepClassifier, DeepClusterer, load_run
    from deepcluster_plugins.tables import Table

    DeepClusterer(2).fit(rows.head(50)).save(folder / "warm")
    yield "reading the CSV file", timed(Table(path=str(folder / "rows.csv")).load)
    yield "`DeepClusterer.fit`", timed((model := DeepClusterer(8)).fit, rows)
    for method in "predict", "predict_proba", "transform", "score":
        yield f"`.{method}`", timed(getattr(model, method), rows)
    yield "`.predict`, one row", timed(model.predict, rows.head(1))
    yield "`.save`", timed(model.save, folder / "saved")
    yield "`load_run`", timed(load_run, folder / "saved")
    classifier = DeepClassifier(settings={"stages.pretrain.epochs": 1, "stages.finetune.epochs": 1})
    yield "`DeepClassifier.fit`, with `epochs: 1`", timed(classifier.fit, rows.drop(columns="region"), rows["region"])
    yield "its `.predict`", timed(classifier.predict, rows)


if __name__ == "__main__":
    found: dict[str, list[float]] = {}
    for count in SMALL, LARGE:
        with tempfile.TemporaryDirectory() as scratch:
            rows = table(folder := Path(scratch), count)
            for times in [quick_commands(folder)] * (count == SMALL) + [commands(folder, rows), python(folder, rows)]:
                for name, seconds in times:
                    found.setdefault(name, []).append(seconds)
    print(f"| seconds | {SMALL:,} rows | {LARGE:,} rows |\n|---|---|---|")
    for name, each in found.items():
        print(f"| {name} | {' | '.join(f'{one:.{2 if one < 1 else 1}f}' for one in each)} |")

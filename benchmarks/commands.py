"""Seconds for every command and estimator method, on a small and a large generated table, and where a run's go."""

import argparse
import json
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from common import dcluster, save_blobs
from labelled import DATA
from results import record

SMALL, LARGE = 1_000, 1_000_000
EDITS = "--merge=2,3", "--split=0", "--name=1=Students"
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
    yield "`refine`: merge, split and name", dcluster("refine", folder / "fit", *EDITS, "--out", folder / "edited")
    yield "`refine -k 5`", dcluster("refine", folder / "fit", "-k", 5, "--out", folder / "five")
    pd.DataFrame({"id": range(30), "label": rows["region"][:30]}).to_csv(hints := folder / "hints.csv", index=False)
    yield "`refine --hints`", dcluster("refine", folder / "fit", "--hints", hints, "--out", folder / "taught")
    for suffix in ".csv", ".parquet", ".h5ad", ".xlsx":
        yield f"`export` to {suffix}", dcluster("export", folder / "fit", "--out", folder / f"rows-out{suffix}")

    sweep = "sweep", "default_table", "--data", data, "--grid=clusters=6,8", "--jobs", 2
    yield "`sweep` of two runs at a time", dcluster(*sweep, "--out", folder / "sweep")
    short = "--set=stages.pretrain.epochs=1", "--set=stages.cluster.epochs=1"
    yield (
        "`run dac_digits`, with `epochs: 1`",
        dcluster("run", "dac_digits", "--data", data, *short, "--out", folder / "dac"),
    )
    for stage, facts in json.loads((folder / "dac/metrics.json").read_text())["stages"].items():
        yield f"of that, `{stage}`", facts["seconds"]
    yield "`export` to .keras", dcluster("export", folder / "dac", "--out", folder / "encoder.keras")


def other_kinds(folder: Path) -> Times:
    """Time what follows a fit on texts and on photographs, with no cache of features to help."""
    sets = {"2,225 texts": (DATA / "bbc_news/corpus.tsv", "--label=2"), "1,000 photographs": (DATA / "flowers4",)}
    for name, data in sets.items():
        dcluster("fit", *data, "-k", 5, "--out", run := folder / name)
        yield (
            f"`refine` on {name}",
            dcluster("refine", run, *EDITS, "--out", run.with_name(f"{name} 2"), DCLUSTER_CACHE="off"),
        )
    yield "`export` of the photographs to folders", dcluster("export", run, "--out", folder / "sorted")


def python(folder: Path, rows: pd.DataFrame) -> Times:
    """Time the estimators on a DataFrame, once the libraries are imported."""
    from deepcluster_core import DeepClassifier, DeepClusterer, load_run
    from deepcluster_plugins.tables import Table

    DeepClusterer(2).fit(rows.head(50)).save(folder / "warm")
    yield "reading the CSV file", timed(Table(path=str(folder / "rows.csv")).load)
    yield "`DeepClusterer.fit`", timed((model := DeepClusterer(8)).fit, rows)
    for method in "predict", "predict_proba", "transform", "outlier_scores", "score":
        yield f"`.{method}`", timed(getattr(model, method), rows)
    yield "`.predict`, one row", timed(model.predict, rows.head(1))
    yield "`.summary`", timed(lambda: str(model.summary()))
    yield "`.refine`", timed(lambda: model.refine(merge=[2, 3], split=0))
    yield "`.export` to .parquet", timed(model.export, folder / "own.parquet")
    yield "`.save`", timed(model.save, folder / "saved")
    yield "`load_run`", timed(load_run, folder / "saved")
    classifier = DeepClassifier(settings={"stages.pretrain.epochs": 1, "stages.finetune.epochs": 1})
    yield "`DeepClassifier.fit`, with `epochs: 1`", timed(classifier.fit, rows.drop(columns="region"), rows["region"])
    yield "its `.predict`", timed(classifier.predict, rows)


def note(times: Times, column: str) -> None:
    """Record each time as it comes."""
    for name, seconds in times:
        record("commands", {"seconds": name, column: f"{seconds:.{2 if seconds < 1 else 1}f}"})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=["small", "large", "kinds"])
    for part in parser.parse_args().parts:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            if part == "kinds":
                note(other_kinds(folder), "small")
                continue
            rows = table(folder, SMALL if part == "small" else LARGE)
            if part == "small":
                note(quick_commands(folder), part)
            note(commands(folder, rows), part)
            note(python(folder, rows), part)

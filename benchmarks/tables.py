"""Time the reading of tables beside pandas, a wide CSV file beside .npy, and `fit` without a number of clusters."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from commands import table
from common import command
from deepcluster_plugins.tables import Table


def seconds(work: Callable[[int], object]) -> float:
    """Return the median of three tries."""
    each = []
    for number in range(3):
        started = time.perf_counter()
        work(number)
        each.append(time.perf_counter() - started)
    return statistics.median(each)


def fit(path: Path, *options: object) -> tuple[float, float]:
    """Return the whole command's seconds and peak GiB."""
    arguments = command("fit", path, *options, "--out", Path(tempfile.mkdtemp(dir=path.parent)))
    started = time.perf_counter()
    child = subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(f"{arguments} failed.")
    return time.perf_counter() - started, usage.ru_maxrss / 2**20


def wide(folder: Path, rows: int) -> str:
    """Compare the same 3,000 columns in the two formats."""
    rng = np.random.default_rng(0)
    x = (rng.normal(size=(3, 3_000))[np.arange(rows) % 3] + rng.normal(size=(rows, 3_000))).round(3)
    np.save(folder / "wide.npy", x)
    pd.DataFrame(x).add_prefix("x").to_csv(folder / "wide.csv", index=False)
    csv, npy = (seconds(lambda _, name=name: fit(folder / name, "-k", 3)) for name in ("wide.csv", "wide.npy"))
    return f"| `fit` on {rows:,} rows of 3,000 columns, as CSV and as .npy | {csv:.1f} | {npy:.1f} |"


def tall(folder: Path, rows: int) -> str:
    """Compare the reader with pandas, and time the whole command."""
    path = folder / "rows.csv"
    table(folder, rows).to_csv(path, index=False)
    ours = seconds(lambda number: Table(path=str(path), sheet=str(number)).load())  # the sheet defeats the cache
    whole, memory = fit(path)
    theirs = seconds(lambda _: pd.read_csv(path))
    return (
        f"| reading {rows:,} rows, by dcluster and by pandas | {ours:.2f} | {theirs:.2f} |\n"
        f"| `fit -k auto` on them, in {memory:.1f} GiB | {whole:.1f} | |"
    )


if __name__ == "__main__":
    print("| seconds | dcluster | beside it |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for case, count in (wide, 30), (wide, 1_000), (tall, 2_000), (tall, 1_000_000):
            print(case(Path(scratch), count), flush=True)

"""Time the reading of tables beside pandas, a wide CSV file beside .npy, and `fit` without a number of clusters."""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from commands import table
from common import with_memory
from deepcluster_plugins.tables import Table
from results import record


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
    return with_memory("fit", path, *options, "--out", Path(tempfile.mkdtemp(dir=path.parent)))


def note(what: str, ours: float, beside: float | None = None) -> None:
    """Record seconds."""
    record(
        "tables", {"seconds": what, "dcluster": f"{ours:.1f}", "beside it": "" if beside is None else f"{beside:.1f}"}
    )


def wide(folder: Path, rows: int) -> None:
    """Compare the same 3,000 columns in the two formats."""
    rng = np.random.default_rng(0)
    x = (rng.normal(size=(3, 3_000))[np.arange(rows) % 3] + rng.normal(size=(rows, 3_000))).round(3)
    np.save(folder / "wide.npy", x)
    pd.DataFrame(x).add_prefix("x").to_csv(folder / "wide.csv", index=False)
    csv, npy = (seconds(lambda _, name=name: fit(folder / name, "-k", 3)) for name in ("wide.csv", "wide.npy"))
    note(f"`fit` on {rows:,} rows of 3,000 columns, as CSV and as `.npy`", csv, npy)


def tall(folder: Path, rows: int) -> None:
    """Compare the reader with pandas, and time the whole command."""
    path = folder / "rows.csv"
    table(folder, rows).to_csv(path, index=False)
    ours = seconds(lambda number: Table(path=str(path), sheet=str(number)).load())  # the sheet defeats the cache
    if rows < 100_000:
        note(f"`fit -k auto` on {rows:,} rows of 14 columns", seconds(lambda _: fit(path)))
        return
    note(f"reading {rows:,} such rows, by dcluster and by pandas", ours, seconds(lambda _: pd.read_csv(path)))
    whole, memory = fit(path)
    note("`fit -k auto` on them", whole)
    note("its peak memory, in GiB", memory)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for case, count in (wide, 30), (wide, 1_000), (tall, 2_000), (tall, 1_000_000):
            case(Path(scratch), count)

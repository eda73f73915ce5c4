"""What the benchmarks share. Our side always goes through the real command, in a process of its own."""

import csv
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np


def command(*arguments: object) -> list[str]:
    """Return a command line of dcluster."""
    return [sys.executable, "-m", "deepcluster_core", *map(str, arguments)]


def dcluster(*arguments: object, cwd: Path | None = None, **environment: str) -> float:
    """Run the command, and return its seconds from start to exit."""
    started = time.perf_counter()
    done = subprocess.run(command(*arguments), cwd=cwd, env=os.environ | environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(done.args)} failed:\n{done.stderr[-2000:]}")
    return time.perf_counter() - started


def with_memory(*arguments: object, **environment: str) -> tuple[float, float]:
    """Run the command, and return its seconds and its peak GiB."""
    started, quiet = time.perf_counter(), subprocess.DEVNULL
    child = subprocess.Popen(command(*arguments), env=os.environ | environment, stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(f"{arguments} failed.")
    return time.perf_counter() - started, usage.ru_maxrss / 2**20


def run(recipe: str, out: Path, *arguments: object, settings: Iterable[str] = (), **environment: str) -> dict[str, Any]:
    """Run a recipe, and return its metrics with the whole command's time as "wall"."""
    wall = dcluster("run", recipe, "--out", out, *arguments, *(f"--set={text}" for text in settings), **environment)
    return metrics_of(out) | {"wall": wall}


def sweep(recipe: str, out: Path, cases: list[dict[str, Any]], *arguments: object, **environment: str) -> list[Path]:
    """Run a recipe once for each case in one process, or go on with that. Return the runs' folders."""
    (listed := out.with_suffix(".yaml")).write_text(json.dumps(cases))
    quick = "--set=report=false", "--set=evaluate=[]"
    dcluster("sweep", recipe, "--cases", listed, "--out", out, "--resume", *quick, *arguments, **environment)
    return sorted(out.glob("run-*"))


def metrics_of(folder: Path) -> dict[str, Any]:
    """Read a finished run's metrics."""
    return json.loads((folder / "metrics.json").read_text())


def column_of(folder: Path, name: str) -> np.ndarray:
    """Read a column of a run's assignments, as text."""
    with (folder / "assignments.csv").open() as file:
        return np.array([line[name] for line in csv.DictReader(file)])


def epoch_seconds(out: Path, stage: str, repeat: int = 1) -> float:
    """Return the median time of a stage's epochs after the first, which includes compilation."""
    with (out / "history.csv").open() as file:
        lines = [
            line for line in csv.DictReader(file) if (line["stage"], int(line.get("repeat", 1))) == (stage, repeat)
        ]
    return statistics.median(float(end["seconds"]) - float(start["seconds"]) for start, end in pairwise(lines))


def spread(values: Iterable[float], scale: float = 1, digits: int = 2) -> str:
    """Write the median, and the range in brackets."""
    scaled = [value * scale for value in values]
    if len(scaled) == 1:
        return f"{scaled[0]:.{digits}f}"
    return f"{statistics.median(scaled):.{digits}f} ({min(scaled):.{digits}f} to {max(scaled):.{digits}f})"


def logistic_test_error(x: np.ndarray, y: np.ndarray, split: np.ndarray) -> float:
    """Fit logistic regression on a run's own split, choosing its penalty on the validation rows."""
    from sklearn.linear_model import LogisticRegression

    train, validation, test = ((x[split == name], y[split == name]) for name in ("train", "validation", "test"))
    models = [LogisticRegression(C=c, max_iter=2000).fit(*train) for c in (0.001, 0.01, 0.1, 1, 10)]
    return 1 - max(models, key=lambda model: model.score(*validation)).score(*test)


def save_mnist(folder: Path) -> Path:
    """Write MNIST as flat rows from 0 to 1, for a peer to read."""
    from deepcluster_plugins.datasets import Mnist

    np.save(folder / "mnist.npy", Mnist().load().x.reshape(-1, 784).astype(np.float32) / 255)
    return folder / "mnist.npy"


def save_blobs(path: Path, rows: int, columns: int, units: bool = False) -> np.ndarray:
    """Write float32 rows of 8 Gaussians, a part at a time, and return each row's. `units` scales the columns apart."""
    rng = np.random.default_rng(0)
    groups, centres = rng.integers(8, size=rows, dtype=np.int8), rng.normal(0, 8 / columns**0.5, (8, columns))
    x = np.lib.format.open_memmap(path, "w+", np.float32, (rows, columns))
    for start in range(0, rows, 10_000):
        means = centres[groups[start : start + 10_000]]
        x[start : start + 10_000] = (means + rng.standard_normal(means.shape)) * np.geomspace(
            1, 1e4 if units else 1, columns
        )
    x.flush()
    return groups


def peer(python: str, name: str, rows: Path, **environment: str) -> dict[str, Any]:
    """Run a function of `peers.py`, in an interpreter that has the peers installed."""
    arguments = [python, str(Path(__file__).with_name("peers.py")), name, str(rows)]
    done = subprocess.run(arguments, env=os.environ | environment, stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])

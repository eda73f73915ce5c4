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


def dcluster(*arguments: object, **environment: str) -> float:
    """Run the command, and return its seconds from start to exit."""
    started = time.perf_counter()
    command = [sys.executable, "-m", "deepcluster_core", *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{done.stderr[-2000:]}")
    return time.perf_counter() - started


def run(recipe: str, out: Path, *arguments: object, settings: Iterable[str] = (), **environment: str) -> dict[str, Any]:
    """Run a recipe, and return its metrics with the whole command's time as "wall"."""
    wall = dcluster("run", recipe, "--out", out, *arguments, *(f"--set={text}" for text in settings), **environment)
    return json.loads((out / "metrics.json").read_text()) | {"wall": wall}


def epoch_seconds(out: Path, stage: str) -> float:
    """Return the median time of a stage's epochs after the first, which includes compilation."""
    with (out / "history.csv").open() as file:
        ends = [float(line["seconds"]) for line in csv.DictReader(file) if line["stage"] == stage]
    return statistics.median(end - start for start, end in pairwise(ends))


def spread(values: Iterable[float], scale: float = 1, digits: int = 2) -> str:
    """Write the median, and the range in brackets."""
    scaled = [value * scale for value in values]
    return f"{statistics.median(scaled):.{digits}f} ({min(scaled):.{digits}f} to {max(scaled):.{digits}f})"


def save_mnist(folder: Path) -> Path:
    """Write MNIST as flat rows from 0 to 1, for a peer to read."""
    from deepcluster_plugins.datasets import Mnist

    np.save(folder / "mnist.npy", Mnist().load().x.reshape(-1, 784).astype(np.float32) / 255)
    return folder / "mnist.npy"


def peer(python: str, name: str, rows: Path) -> dict[str, Any]:
    """Run a function of `peers.py`, in an interpreter that has the peers installed."""
    command = [python, str(Path(__file__).with_name("peers.py")), name, str(rows)]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()[-1])

"""Files that are either whole or absent."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import numpy as np

from deepcluster_core.errors import writing


def partial_of(path: Path) -> Path:
    """Return the name that a file has until it is complete."""
    return path.with_name(f".{path.name}.partial")


def reserve(path: Path, size: int) -> None:
    """Take up room on the disk, in the partial file that `whole` will give."""
    with writing(path):
        partial_of(path).write_bytes(bytes(size))


@contextlib.contextmanager
def whole(path: Path) -> Iterator[Path]:
    """Give a path to write to. The file gets its real name only once all of it is on the disk."""
    partial = partial_of(path)
    try:
        with writing(path):
            yield partial
            with partial.open("r+b") as file:
                os.fsync(file.fileno())
            partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextlib.contextmanager
def whole_file(path: Path) -> Iterator[TextIO]:
    """Open a text file that is `whole`."""
    with whole(path) as partial, partial.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        yield file


@contextlib.contextmanager
def whole_folder(path: Path) -> Iterator[Path]:
    """Give a folder to fill. Only then does its content appear at `path`, which has to be absent or empty."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with writing(path), tempfile.TemporaryDirectory(".partial", ".", path.parent) as partial:
        yield Path(partial)
        path.mkdir(exist_ok=True)
        for made in sorted(Path(partial).iterdir(), key=lambda made: made.name == "metrics.json"):
            shutil.move(made, path / made.name)


def save_array(path: Path, array: np.ndarray) -> None:
    """Write a `.npy` file that is `whole`."""
    with whole(path) as partial, partial.open("wb") as file:
        np.save(file, array)

"""Output folders, and files that are either whole or absent."""

import contextlib
import itertools
import os
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import TextIO

import numpy as np

from deepcluster_core.errors import InputError, writing


def check_unused(folder: Path | None) -> None:
    """Refuse an output folder that holds anything, so that nothing is ever overwritten."""
    if folder is None or not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"--out must be a folder, and {folder} is a file.")
    if any(folder.iterdir()):
        held = "holds a run" if (folder / "recipe.yaml").exists() else "is not empty"
        more = " To go on with it, add --resume." * (folder / "checkpoint" / "run.json").exists()
        raise InputError(f"{folder} already {held}. Choose another --out, or remove it.{more}")


def create_folder(folder: Path | None, name: str) -> Path:
    """Create the given folder, or else a new one under `runs/`."""
    check_unused(folder)
    stem = f"{name}-{datetime.now():%Y%m%d-%H%M%S}"
    for number in itertools.count(1):
        path = folder or Path("runs", stem if number == 1 else f"{stem}-{number}")
        try:
            path.mkdir(parents=True, exist_ok=folder is not None)
            break
        except OSError as error:
            if folder or not path.is_dir():
                raise InputError(f"Cannot create {path}: {error.strerror}. Choose another --out.") from None
    return path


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


def save_array(path: Path, array: np.ndarray) -> None:
    """Write a `.npy` file that is `whole`."""
    with whole(path) as partial, partial.open("wb") as file:
        np.save(file, array)

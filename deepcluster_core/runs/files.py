"""Output folders, and files that are either whole or absent."""

import contextlib
import csv
import itertools
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from deepcluster_core.data.labels import as_text
from deepcluster_core.data.rows import chunks
from deepcluster_core.errors import InputError

FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")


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


@contextlib.contextmanager
def whole(path: Path) -> Iterator[Path]:
    """Give a path to write to. The file gets its real name only once all of it is on the disk."""
    partial = partial_of(path)
    try:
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


def write_rows(file: TextIO, rows: Iterable[Iterable[Any]]) -> None:
    """Write CSV in which a spreadsheet finds no formula."""
    csv.writer(file, lineterminator="\n").writerows(map(_defused, row) for row in rows)


def write_records(path: Path, records: Sequence[Mapping[str, Any]]) -> None:
    """Write a table with a column for every key that any record has."""
    columns = list(dict.fromkeys(key for record in records for key in record))
    with whole_file(path) as file:
        write_rows(file, [columns, *([record.get(column) for column in columns] for record in records)])


def write_assignments(
    file: TextIO,
    ids: Sequence[str] | None,
    probabilities: np.ndarray,
    classes: list[Any] | None,
    split: np.ndarray | None = None,
) -> None:
    """Write a line per row: its cluster, or else its class and split."""
    names = [as_text(one) for one in classes or ()]
    write_rows(file, [["id", "label", "confidence", "split"] if classes else ["id", "cluster", "confidence"]])
    for rows in chunks(probabilities):
        assigned = probabilities[rows].argmax(axis=1).tolist()
        columns: list[Iterable[Any]] = [
            range(len(probabilities))[rows] if ids is None else map(_defused, ids[rows]),
            [_defused(names[number]) for number in assigned] if classes else assigned,
            probabilities[rows].max(axis=1).astype(float).round(6).tolist(),
        ]
        if classes:
            columns.append([""] * len(assigned) if split is None else split[rows].tolist())
        csv.writer(file, lineterminator="\n").writerows(zip(*columns, strict=True))


def _defused(cell: Any) -> Any:
    risky = isinstance(cell, str) and FORMULA.match(cell) and not NEGATIVE_NUMBER.fullmatch(cell)
    return f"'{cell}" if risky else cell

"""CSV files in which a spreadsheet finds no formula."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from deepcluster_core.data.labels import as_text
from deepcluster_core.data.rows import chunks
from deepcluster_core.runs.files import whole_file

FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")


def write_records(path: Path, records: Sequence[Mapping[str, Any]]) -> None:
    """Write a table with a column for every key that any record has."""
    columns = list(dict.fromkeys(key for record in records for key in record))
    rows: list[Sequence[Any]] = [columns, *([record.get(column) for column in columns] for record in records)]
    with whole_file(path) as file:
        csv.writer(file, lineterminator="\n").writerows(map(_defused, row) for row in rows)


def write_assignments(
    path: Path,
    ids: Sequence[str] | None,
    probabilities: np.ndarray,
    classes: list[Any] | None,
    split: np.ndarray | None = None,
) -> None:
    """Write a line per row: its cluster, or else its class and split."""
    names = [_defused(as_text(one)) for one in classes or ()]
    with whole_file(path) as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["id", "label", "confidence", "split"] if classes else ["id", "cluster", "confidence"])
        for rows in chunks(probabilities):
            assigned = probabilities[rows].argmax(axis=1).tolist()
            columns: list[Iterable[Any]] = [
                range(len(probabilities))[rows] if ids is None else map(_defused, ids[rows]),
                [names[number] for number in assigned] if classes else assigned,
                probabilities[rows].max(axis=1).astype(float).round(6).tolist(),
            ]
            if classes:
                columns.append([""] * len(assigned) if split is None else split[rows].tolist())
            writer.writerows(zip(*columns, strict=True))


def _defused(cell: Any) -> Any:
    risky = isinstance(cell, str) and FORMULA.match(cell) and not NEGATIVE_NUMBER.fullmatch(cell)
    return f"'{cell}" if risky else cell

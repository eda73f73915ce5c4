"""CSV files in which a spreadsheet finds no formula."""

import csv
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from deepcluster_core.data.rows import chunks
from deepcluster_core.files import whole_file
from deepcluster_core.interfaces.result import Result

FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")


def write_records(path: Path, records: Sequence[Mapping[str, Any]]) -> None:
    """Write a table with a column for every key that any record has."""
    columns = list(dict.fromkeys(key for record in records for key in record))
    rows: list[Sequence[Any]] = [columns, *([record.get(column) for column in columns] for record in records)]
    with whole_file(path) as file:
        csv.writer(file, lineterminator="\n").writerows(map(_defused, row) for row in rows)


def write_assignments(
    path: Path, ids: Sequence[str] | None, result: Result, is_classifier: bool, split: np.ndarray | None = None
) -> None:
    """Write a line per row: its cluster, or else its class and split."""
    names = [_defused(name) for name in result.names]
    numbers = range(len(result.probabilities))
    with whole_file(path) as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["id", "label", "confidence", "split"] if is_classifier else ["id", "cluster", "confidence"])
        for rows in chunks(result.probabilities):
            some = Result(result.probabilities[rows])
            row_ids = numbers[rows] if ids is None else map(_defused, ids[rows])
            clusters = some.cluster.tolist()
            confidences = some.confidence.astype(float).round(6).tolist()
            if is_classifier:
                labels = [names[number] for number in clusters]
                splits = [""] * len(labels) if split is None else split[rows].tolist()
                writer.writerows(zip(row_ids, labels, confidences, splits, strict=True))
            else:
                writer.writerows(zip(row_ids, clusters, confidences, strict=True))


def _defused(cell: Any) -> Any:
    risky = isinstance(cell, str) and FORMULA.match(cell) and not NEGATIVE_NUMBER.fullmatch(cell)
    return f"'{cell}" if risky else cell

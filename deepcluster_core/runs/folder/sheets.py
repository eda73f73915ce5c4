"""Files of results in which a spreadsheet finds no formula."""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from deepcluster_core.data.rows import chunks
from deepcluster_core.errors import InputError
from deepcluster_core.files import whole, whole_file
from deepcluster_core.interfaces.result import Result

FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")
SHEET_ROWS = 2**20 - 1
OTHER_FORMATS = {".xls", ".ods", ".json", ".jsonl", ".h5ad", ".npy", ".npz", ".feather", ".gz", ".zip"}

Block = dict[str, Sequence[Any]]
"""Some rows, as named columns."""


def write_records(path: Path, records: Sequence[Mapping[str, Any]]) -> None:
    """Write a table with a column for every key that any record has."""
    columns = dict.fromkeys(key for record in records for key in record)
    _write_text(path, [{column: [record.get(column) for record in records] for column in columns}])


def check_writable(path: Path, rows: int = 0) -> None:
    """Refuse a name that promises another format than `write_assignments` would give it."""
    if path.suffix.lower() in OTHER_FORMATS:
        raise InputError(f"--out {path}: the formats are .csv, .tsv, .xlsx and .parquet.")
    if path.suffix.lower() == ".xlsx" and rows > SHEET_ROWS:
        raise InputError(f"--out {path}: a sheet holds {SHEET_ROWS:,} rows, and there are {rows:,}. Use .csv.")


def write_assignments(
    path: Path, ids: Sequence[str] | None, result: Result, is_classifier: bool, split: np.ndarray | None = None
) -> None:
    """Write a line per row: its cluster, or else its class and split. The suffix decides the format."""
    write = {".xlsx": _write_workbook, ".parquet": _write_parquet}.get(path.suffix.lower(), _write_text)
    write(path, _assignments(ids, result, is_classifier, split))


def _assignments(
    ids: Sequence[str] | None, result: Result, is_classifier: bool, split: np.ndarray | None
) -> Iterator[Block]:
    every_id = range(len(result.probabilities)) if ids is None else ids
    for rows in chunks(result.probabilities):
        some = Result(result.probabilities[rows], result.names)
        confidence = some.confidence.astype(float).round(6).tolist()
        outlier = (
            [None] * len(confidence) if result.outlier is None else result.outlier[rows].astype(float).round(3).tolist()
        )
        if is_classifier:
            splits = [""] * len(confidence) if split is None else split[rows].tolist()
            yield {
                "id": every_id[rows],
                "label": some.name.tolist(),
                "confidence": confidence,
                "split": splits,
                "outlier": outlier,
            }
        else:
            yield {
                "id": every_id[rows],
                "cluster": some.cluster.tolist(),
                "confidence": confidence,
                "outlier": outlier,
                "name": some.name.tolist(),
            }


def _write_text(path: Path, blocks: Iterable[Block]) -> None:
    separator = "\t" if path.suffix.lower() == ".tsv" else ","
    with whole_file(path) as file:
        for number, block in enumerate(blocks):
            columns = [_defused(column) for column in block.values()]
            # The csv module quotes a lone carriage return only if it is told to quote all text.
            has_returns = any("\r" in cell for column in columns for cell in _texts(column))
            quoting: Any = csv.QUOTE_NONNUMERIC if has_returns else csv.QUOTE_MINIMAL
            if number == 0:
                csv.writer(file, delimiter=separator, lineterminator="\n").writerow(_defused(list(block)))
            writer = csv.writer(file, delimiter=separator, lineterminator="\n", quoting=quoting)
            writer.writerows(zip(*columns, strict=True))


def _write_workbook(path: Path, blocks: Iterable[Block]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("assignments")

    def as_cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", value))
        cell.data_type = "s"  # also if it begins with =
        return cell

    for number, block in enumerate(blocks):
        header = [] if number else [list(block)]
        for row in itertools.chain(header, zip(*block.values(), strict=True)):
            sheet.append([as_cell(value) for value in row])
    with whole(path) as partial:
        book.save(partial)


def _write_parquet(path: Path, blocks: Iterable[Block]) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    with whole(path) as partial:
        parquet.write_table(pa.concat_tables(map(pa.table, blocks)), partial)


def _texts(column: Sequence[Any]) -> set[str]:
    has_text = any(issubclass(kind, str) for kind in set(map(type, column)))
    return {cell for cell in column if isinstance(cell, str)} if has_text else set()


def _defused(column: Sequence[Any]) -> Sequence[Any]:
    risky = {cell for cell in _texts(column) if FORMULA.match(cell) and not NEGATIVE_NUMBER.fullmatch(cell)}
    return [f"'{cell}" if isinstance(cell, str) and cell in risky else cell for cell in column] if risky else column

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
from deepcluster_core.model.clusters import ClusterMap

FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
NEGATIVE_NUMBER = re.compile(r"-[\d.,]*\d([eE][-+]?\d+)?%?")
NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
SHEET_ROWS, SHEET_COLUMNS, CELL_LETTERS = 2**20 - 1, 2**14, 2**15 - 1
WIDEST_COLUMN = 60  # letters
OTHER_FORMATS = {".xls", ".ods", ".json", ".jsonl", ".h5ad", ".npy", ".npz", ".feather", ".gz", ".zip"}

Block = dict[str, Sequence[Any]]
"""Some rows, as named columns."""


def write_records(path: Path, records: Sequence[Mapping[str, Any]]) -> None:
    """Write a table with a column for every key that any record has."""
    columns = dict.fromkeys(key for record in records for key in record)
    write_text(path, [{column: [record.get(column) for record in records] for column in columns}])


def append_record(path: Path, cells: Sequence[Any]) -> None:
    """Add a line to a CSV file."""
    with path.open("a", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerow(_defused(cells))


def cluster_records(cluster_map: ClusterMap, sizes: np.ndarray) -> list[dict[str, Any]]:
    """Return the lines of `clusters.csv`."""
    descriptions = cluster_map.descriptions or [""] * len(sizes)
    return [
        {"cluster": number, "name": name, "size": size, "share": round(size / int(sizes.sum()), 6), "description": text}
        for number, (name, size, text) in enumerate(zip(cluster_map.names, sizes.tolist(), descriptions, strict=True))
    ]


def read_assignments(path: Path, names: Sequence[str]) -> Any:
    """Return a DataFrame of `cluster`, `confidence`, `outlier` and `name`, from a file of any release."""
    import pandas as pd

    table = pd.read_csv(path, dtype={"id": str, "label": str}, keep_default_na=False, na_values={"outlier": [""]})
    if "label" in table:
        number_of = {name: number for number, name in enumerate(_defused(names))}
        table["cluster"] = [number_of[label] for label in table["label"]]
    table["name"] = np.array(names, dtype=object)[table["cluster"]]
    return table.reindex(columns=["id", "cluster", "confidence", "outlier", "name"]).set_index("id")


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
    blocks = _assignments(ids, result, is_classifier, split)
    match path.suffix.lower():
        case ".xlsx":
            write_workbook(path, {"assignments": blocks})
        case ".parquet":
            _write_parquet(path, blocks)
        case _:
            write_text(path, blocks)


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


def write_text(path: Path, blocks: Iterable[Block], separator: str = ",") -> None:
    """Write CSV, or TSV if the suffix says so."""
    separator = "\t" if path.suffix.lower() == ".tsv" else separator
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


def write_workbook(path: Path, sheets: Mapping[str, Iterable[Block]]) -> None:
    """Write sheets whose first row stays in view."""
    from openpyxl import Workbook
    from openpyxl.utils import get_column_letter

    book = Workbook(write_only=True)
    for title, blocks in sheets.items():
        sheet = book.create_sheet(title)
        sheet.freeze_panes = "A2"
        for number, block in enumerate(blocks):
            if number == 0:
                for place, (name, column) in enumerate(block.items(), 1):
                    longest = max(len(str(value)) for value in [name, *column[:50]])
                    sheet.column_dimensions[get_column_letter(place)].width = min(longest + 2, WIDEST_COLUMN)
            header = [] if number else [list(block)]
            for row in itertools.chain(header, zip(*block.values(), strict=True)):
                sheet.append([_text_cell(sheet, value) if isinstance(value, str) else value for value in row])
    with whole(path) as partial:
        book.save(partial)


def _text_cell(sheet: Any, text: str) -> Any:
    from openpyxl.cell.cell import WriteOnlyCell

    if len(text) > CELL_LETTERS:
        raise InputError(f"A cell of a sheet holds {CELL_LETTERS:,} letters, and a text has {len(text):,}. Use .csv.")
    text = NOT_IN_XML.sub("\ufffd", text)
    if not text.startswith(("=", "#")):  # which would pass for a formula or an error
        return text
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"
    return cell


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

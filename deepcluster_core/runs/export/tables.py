"""CSV, workbooks and Parquet. Text stays text, and a cell that was a number in a CSV file is one in the others."""

import datetime
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from deepcluster_core import files
from deepcluster_core.data.rows import CHUNK_ROWS, form_of
from deepcluster_core.errors import InputError
from deepcluster_core.model.centres import table_centres
from deepcluster_core.runs.export.rows import Clustered
from deepcluster_core.runs.folder.sheets import (
    SHEET_COLUMNS,
    Block,
    check_writable,
    cluster_records,
    write_text,
    write_workbook,
)
from deepcluster_core.toolkit.tables import spelling_of, texts

PLAIN_NUMBER = r"-?(0|[1-9][\d.,]{0,14})([.,]\d+)?([eE][-+]\d+)?"
CELL_TYPES = str, bool, int, float, datetime.date, datetime.time, datetime.timedelta


def write_csv(clustered: Clustered, out: Path) -> str:
    """Keep the semicolons of a file that had them: its numbers may have decimal commas."""
    table = clustered.table()
    write_text(out, _blocks(table), ";" if table.attrs.get("separator") == ";" else ",")
    return f"{len(table):,} row(s)"


def write_xlsx(clustered: Clustered, out: Path) -> str:
    """Write the sheets "rows" and "profiles"."""
    table = typed(clustered.table(), clustered)
    check_writable(out, len(table))
    if table.shape[1] > SHEET_COLUMNS:
        raise InputError(f"--out {out}: a sheet holds {SHEET_COLUMNS:,} columns, and there are {table.shape[1]:,}.")
    write_workbook(out, {"rows": _blocks(table), "profiles": _blocks(_profiles(clustered))})
    return f"{len(table):,} row(s), and the clusters' profiles,"


def write_parquet(clustered: Clustered, out: Path) -> str:
    """A column of a workbook may mix types, which Parquet cannot hold. It then becomes text."""
    table = typed(clustered.table(), clustered)
    for name, column in table.items():
        if column.dtype == object and pd.api.types.infer_dtype(column).startswith("mixed"):
            has_lists = column.map(lambda cell: isinstance(cell, list | dict | np.ndarray)).any()
            table[name] = column if has_lists else column.astype("str")
    table.attrs = {}
    with files.whole(out) as partial:
        table.to_parquet(partial, index=False)
    return f"{len(table):,} row(s)"


def typed(table: pd.DataFrame, clustered: Clustered) -> pd.DataFrame:
    """Make numbers of the columns that were read as text and hold only plain ones. Ids and padded codes stay text."""
    if not table.attrs.get("as_written"):
        return table
    _, id_column = clustered.dataset.conventions.get("id", (None, None))
    result, described = table.copy(), clustered.predictor.preprocessing.describe()
    for name in table.attrs["as_written"]:
        column = table[name]
        if name == id_column or (numbers := _numbers(column, table)) is None:
            continue
        loses_nothing = numbers.nunique(dropna=False) == column.fillna("").str.strip().nunique()  # 1.10 is not 1.1
        if loses_nothing or described.get(name, "").startswith("number"):
            result[name] = numbers
    return result


def _numbers(column: pd.Series, table: pd.DataFrame) -> pd.Series | None:
    """A cell such as ? or NA becomes a gap."""
    written = column.fillna("").str.strip()
    is_plain = written.str.fullmatch(PLAIN_NUMBER)
    if not (is_plain.any() and (is_plain | (texts(column) == "")).all()):
        return None
    spelling = spelling_of(column, table, forms=["number"])
    if spelling.doubt:
        return None
    values = spelling.values(column)
    return None if np.isnan(values[is_plain]).any() else pd.Series(values, column.index).convert_dtypes()


def _profiles(clustered: Clustered) -> pd.DataFrame:
    """Return a line for each cluster, with its mean, or its commonest category and that one's share."""
    dataset, cluster_map = clustered.dataset, clustered.predictor.cluster_map
    assigned, count = clustered.assignments["cluster"].to_numpy(), len(cluster_map.names)
    side = pd.DataFrame({name: column for name, column in dataset.side.items() if column.ndim == 1})
    parts = [pd.DataFrame(cluster_records(cluster_map, np.bincount(assigned, minlength=count)))]
    features = dataset.x if form_of(dataset.x) == "table" else pd.DataFrame()
    if form_of(dataset.x) == "array" and dataset.x.ndim == 2:
        features = pd.DataFrame(dataset.x, columns=dataset.feature_names).rename(columns=str)
    for table in features, side:
        centres = table_centres(table, assigned, count, clustered.predictor.preprocessing, with_shares=True)
        parts.append(centres.rename(columns={name: f"{name} (column)" for name in parts[0]}))
    return pd.concat(parts, axis=1).iloc[:, :SHEET_COLUMNS]


def _blocks(table: pd.DataFrame) -> Iterator[Block]:
    for start in range(0, len(table), CHUNK_ROWS):
        yield {str(name): _cells(column) for name, column in table[start : start + CHUNK_ROWS].items()}


def _cells(column: pd.Series) -> list[Any]:
    """Return values that both a CSV file and a sheet can hold."""
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        column = column.astype("str")
    if column.dtype == np.float32:
        column = column.astype("str").astype(float)  # so that 0.1 does not become 0.10000000149
    cells = column.astype(object).where(column.notna(), None).tolist()
    is_plain = isinstance(column.dtype, pd.StringDtype) or (column.dtype.kind == "f" and not np.isinf(column).any())
    return cells if is_plain else [_cell(cell) for cell in cells]


def _cell(value: Any) -> Any:
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    is_too_long = isinstance(value, int) and abs(value) >= 10**15  # a sheet would round it
    is_held = value is None or (isinstance(value, CELL_TYPES) and value not in (np.inf, -np.inf))
    return value if is_held and not is_too_long else str(value)

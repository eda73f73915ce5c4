"""From a file, or a folder of parts, to a table with its labels, ids and side columns."""

import logging
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pandas as pd

from deepcluster_core import Dataset, InputError, Layout
from deepcluster_core.toolkit import table_suffix
from deepcluster_core.toolkit.tables import Spelling

from .delimited import Delimited
from .grid import table_of
from .notes import without_notes
from .plain_numbers import with_plain_numbers
from .records import read_json_lines, read_parquet
from .roles import as_ids, as_labels, roles_for_run, roles_of, side_columns, side_names
from .source import JSON_LINES, PARQUET, WORKBOOKS, Table
from .workbook import read_sheet

log = logging.getLogger("deepcluster")

DAMAGE = OSError, EOFError, ValueError, KeyError, SyntaxError, zipfile.BadZipFile, zlib.error


def read(source: Table, expected: Layout | None) -> Dataset:
    """Read the table. For a saved run, the label, id and side columns may be absent."""
    path, known = Path(str(source.path)), dict(expected.conventions) if expected else {}
    is_of_first_release = "decimal" in known
    if is_of_first_release and source.encoding is None:
        source = source.model_copy(update={"encoding": "cp1252"})
    table = _joined({file: _cells(source, file, expected) for file in source.files()}, path)
    if not len(table):
        raise InputError(f"{path} has no rows below its header.")
    facts, table.attrs = table.attrs, {}
    header = facts.get("header", True)

    names = _roles(source, table, header, facts.get("index"), expected)
    labels = as_labels(table[names["label"]]) if "label" in names else None
    ids = as_ids(table[names["id"]]) if "id" in names else _positions(table)
    unnamed = [name for name in table if name.startswith("__index_level_")]
    table = table.drop(columns=[*names.values(), *unnamed]).reset_index(drop=True)
    ignored = [] if expected else side_names(table, header, source.side, names)
    if len(ignored) == table.shape[1]:
        raise InputError(f"{path} has no column besides the labels, ids and ignored ones. Is data.separator right?")
    told = {"decimal": source.decimal, "day_first": source.day_first, "separator": facts.get("separator", ",")}
    side = side_columns(table[ignored], told)
    table = table.drop(columns=ignored)
    if expected and expected.columns and table_suffix(path) in JSON_LINES and set(table) & set(expected.columns):
        table = table.reindex(columns=expected.columns)  # a record leaves out what it does not have
    elif expected and expected.columns:
        table = _as_in_training(table, expected.columns, known)

    if is_of_first_release:
        table = _respelt(table, known, told)
        if told["separator"] == known["separator"]:  # which that run's `columns` does not know
            told["separator"] = None
    else:
        points_are_sure = told["separator"] != ";" and source.decimal != "comma"
        table = with_plain_numbers(table, set(table) - set(known.get("written", ())), points_are_sure)
    table.attrs = {key: value for key, value in told.items() if value is not None}
    written = [name for name, dtype in table.dtypes.items() if dtype.kind == "O"]
    conventions = {"header": header, "units": facts.get("units", []), "written": written, "ignored": ignored}
    conventions |= {role: [getattr(source, role), name] for role, name in names.items()}
    return Dataset(table, labels, ids, conventions=conventions, side=side)


def as_written(source: Table) -> pd.DataFrame:
    """Return the cells of the rows that `read` kept. `attrs` has what is needed to tell their numbers."""
    path = Path(str(source.path))
    source = source.model_copy(update={"encoding": source.encoding or "cp1252"})  # as version 0.1.0 read it
    table = _joined({file: _cells(source, file, None) for file in source.files()}, path)
    separator = table.attrs.get("separator", ",")
    table = table.drop(columns=[name for name in table if name.startswith("__index_level_")]).reset_index(drop=True)
    is_text = table_suffix(source.files()[0]) not in WORKBOOKS | PARQUET | JSON_LINES
    written = [name for name in table if is_text and isinstance(table[name].dtype, pd.StringDtype)]
    table.attrs = {"separator": separator, "as_written": written} | (
        {"decimal": source.decimal} if source.decimal else {}
    )
    return table


def _cells(source: Table, path: Path, expected: Layout | None) -> pd.DataFrame:
    suffix = table_suffix(path)
    try:
        if suffix in PARQUET:
            return read_parquet(path)
        if suffix in JSON_LINES:
            return read_json_lines(path, source.encoding)
        if suffix in WORKBOOKS:
            table = table_of(read_sheet(path, source.sheet), source, path, expected)
        else:
            table = table_of(Delimited.open(path, source.separator, source.encoding), source, path, expected)
    except InputError:
        raise
    except DAMAGE as error:
        raise InputError(f"{path} is damaged, or is not what its name says ({error}).") from None
    facts, table.attrs = table.attrs, {}
    facts["rows"] = table.index[-1] + 1 if len(table) else 0
    if facts["header"] and not source.keep_notes:
        table, facts["units"] = without_notes(table, expected.conventions.get("units") if expected else None)
    table.attrs = facts
    return table


def _joined(parts: Mapping[Path, pd.DataFrame], root: Path) -> pd.DataFrame:
    """Put the parts below each other. A subfolder such as year=2024 gives a column."""
    if not root.is_dir():
        return parts[root]
    (first_path, first), start, placed_parts = next(iter(parts.items())), 0, []
    for path, part in parts.items():
        if table_suffix(path) not in JSON_LINES and (odd := set(part) ^ set(first)):
            raise InputError(
                f"The files in {root} are not parts of one table: only one of {first_path.name} and {path.name} has "
                f"the column '{min(odd)}'. Give one file, or a folder with only the parts."
            )
        keys = (folder.partition("=") for folder in path.relative_to(root).parts[:-1] if "=" in folder)
        placed = part.assign(**{key: unquote(value) for key, _, value in keys})
        placed_parts.append(placed.set_axis(part.index + start))
        start += part.attrs.get("rows", part.index[-1] + 1 if len(part) else 0)
    log.info(f"Reading {len(parts):,} file(s) as one table, in the order of their names.")
    table = pd.concat(placed_parts)
    index = first.attrs.get("index")
    table.attrs = first.attrs | {"index": index if index and table[index].is_unique else None}
    return table


def _roles(
    source: Table, table: pd.DataFrame, header: bool, index: str | None, expected: Layout | None
) -> dict[str, str]:
    """Return the names of the label and id columns. Without --id, a saved index gives the ids."""
    roles = {"label": source.label, "id": source.id}
    names = roles_for_run(table, header, roles, expected) if expected else roles_of(table, header, roles)
    has_another_use = [*names.values(), *source.side, *(expected.columns or () if expected else ())]
    if index and "id" not in names and index not in has_another_use:
        log.info("The table's index gives the ids. For another column: --id COLUMN")
        names["id"] = index
    return names


def _positions(table: pd.DataFrame) -> list[str] | None:
    """Rows are numbered from 0 by default, which is right unless some were left out."""
    return None if table.index[-1] == len(table) - 1 else table.index.astype(str).tolist()


def _as_in_training(table: pd.DataFrame, names: Sequence[str], known: Mapping[str, Any]) -> pd.DataFrame:
    """Leave out the columns that the run does not know. If it knows none, a later error lists them all."""
    if not known.get("header", True):
        features = table if table.shape[1] == len(names) else table.drop(columns=known["ignored"], errors="ignore")
        return features.set_axis(names, axis=1)
    shared = table.columns[table.columns.isin(names)]
    return table[shared] if len(shared) else table


def _respelt(table: pd.DataFrame, known: Mapping[str, Any], told: dict[str, Any]) -> pd.DataFrame:
    """In version 0.1.0 the source kept the spellings, so such a run's `columns` expects plain values."""
    separator = known["separator"]
    spellings = {
        name: Spelling(decimal=mark or "point", separator=separator)
        for name, mark in known["decimal"].items()
        if "comma" in {mark, told["decimal"]}
    }
    spellings |= {name: Spelling("date", day_first=order is not False) for name, order in known["day_first"].items()}
    table.attrs = dict(told)
    for name in spellings.keys() & set(table):
        values = spellings[name].for_new_rows(table[name]).values(table[name])
        table[name] = pd.to_datetime(values, unit="D") if spellings[name].form == "date" else values
    return table

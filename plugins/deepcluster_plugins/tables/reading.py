"""From a file to a table with named columns, and its labels and ids."""

import itertools
import logging
import math
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from deepcluster_core import Dataset, InputError, Layout, as_text, check_size, suggest
from deepcluster_plugins.columns.spelling import respell
from deepcluster_plugins.columns.treatments import check_width
from deepcluster_plugins.tables import PARQUET, WORKBOOKS, Table, lines
from deepcluster_plugins.tables.header import VALUE, find_start, used_width
from deepcluster_plugins.tables.notes import without_notes

log = logging.getLogger("deepcluster")

CELLS_AT_ONCE = 500_000
NO_LABEL = {"", "?", "NA", "N/A", "NaN", "nan", "NULL", "null", "#N/A"}


def read(source: Table, expected: Layout | None) -> Dataset:
    """Read the table. For a saved run, the label and id columns may be absent."""
    path, known = Path(str(source.path)), dict(expected.conventions) if expected else {}
    try:
        table, header, separator = _cells(source, path, expected)
    except InputError:
        raise
    except (OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{path} is damaged, or is not what its name says ({error}).") from None
    if not len(table):
        raise InputError(f"{path} has no rows below its header.")

    table = without_notes(table) if header else table
    roles = {"label": source.label, "id": source.id}
    names = _roles_for_run(table, header, roles, expected) if expected else _roles(table, header, roles)
    labels, ids = (table[names[role]] if role in names else None for role in roles)
    table = table.drop(columns=list(names.values()))
    if table.shape[1] == 0:
        raise InputError(f"{path} has no column besides the labels and ids. If it should, set data.separator.")
    if expected and expected.columns and not known.get("header", True):
        table = table.set_axis(expected.columns, axis=1)
    if expected and expected.columns and any(name in table for name in expected.columns):
        table = table[[name for name in table if name in expected.columns]]
    told = {key: value for key in ("decimal", "day_first") if (value := getattr(source, key)) is not None}
    table, conventions = respell(table, told, known, separator)
    conventions |= {"header": header} | {role: [roles[role], names[role]] for role in names}
    return Dataset(table, None if labels is None else _labels(labels), _ids(ids), conventions=conventions)


def _cells(source: Table, path: Path, expected: Layout | None) -> tuple[pd.DataFrame, bool, str]:
    if path.suffix.lower() in PARQUET:
        return _parquet(path), True, ","
    is_workbook = path.suffix.lower() in WORKBOOKS
    rows, separator = (
        (lines.workbook(path, source.sheet), ",") if is_workbook else lines.delimited(path, source.separator)
    )
    if not (head := list(itertools.islice(rows, lines.SNIFFED_LINES))):
        raise InputError(f"{path} has no rows.")
    check_width(max(used_width(cells) for _, cells in head))

    likely = expected.conventions.get("header", True) if expected else True
    names = [*(expected.columns or () if expected and likely else ()), source.label, source.id]
    words = {name for name in names if isinstance(name, str) and not name.isdecimal()}
    titles, header = find_start([cells for _, cells in head], words, source.header, likely)
    if titles:
        _check_titles(head, titles, header, separator, path)
    if not header:
        log.info("No header row, so the columns are called by their positions. If there is one: --set data.header=true")
    width = len(head[titles][1]) if header and not is_workbook else max(len(cells) for _, cells in head[titles:])
    first = head[titles][1] if header else None
    table = _frame(itertools.chain(head[titles + header :], rows), width, first, path, pad=is_workbook)
    named = (first or []) + [""] * width
    empty = [place for place in table if not named[place] and (table[place] == "").all()] if header else []
    table = table.drop(columns=empty)
    return (
        table.set_axis(_distinct([" ".join(named[place].split()) or str(place) for place in table]), axis=1),
        header,
        separator,
    )


def _check_titles(head: Sequence[lines.Line], titles: int, header: bool, separator: str, path: Path) -> None:
    if not header and separator == "," and all(re.fullmatch(r"-?\d+(,\d+)?", ",".join(c)) for _, c in head[titles:]):
        raise InputError(
            f"{path} may be one column with decimal commas, or two columns below a title. "
            "For one column: --set 'data.separator=\";\"'. For two, remove the title."
        )
    log.info(f"The table begins on line {head[titles][0]}. What is above it is taken for a title.")


def _frame(rows: Iterator[lines.Line], width: int, header: list[str] | None, path: Path, pad: bool) -> pd.DataFrame:
    """Collect the lines in batches, since pandas keeps text far more compactly than lists do."""
    parts, short = [pd.DataFrame(columns=range(width), dtype=str)], []
    repeated = header if header and not all(VALUE.fullmatch(cell) for cell in header if cell) else None
    while batch := list(itertools.islice(rows, CELLS_AT_ONCE // width + 1)):
        for number, cells in batch:
            if len(cells) > width and used_width(cells) > width:
                raise InputError(
                    f"{path}, line {number} has {used_width(cells)} cells, and the table {width} columns. "
                    "Put quotes around a cell that contains the separator."
                )
            if len(cells) < used_width(header or "x" * width) and not pad:
                short.append(number)
        kept = [
            cells if len(cells) == width else (cells + [""] * width)[:width] for _, cells in batch if cells != repeated
        ]
        parts.append(pd.DataFrame(kept, columns=range(width), dtype=str))
    if short:
        log.warning(
            f"{len(short):,} line(s) of {path.name} end early, first line {short[0]}. The rest count as missing."
        )
    return pd.concat(parts, ignore_index=True)


def _parquet(path: Path) -> pd.DataFrame:
    from pyarrow import parquet

    facts = parquet.read_metadata(path)
    check_width(facts.num_columns)
    check_size((facts.num_rows, facts.num_columns))
    table = parquet.read_table(path).to_pandas(ignore_metadata=True, integer_object_nulls=True)
    for name in table.select_dtypes(object, exclude=str):
        if any(isinstance(cell, np.ndarray | dict | list) for cell in table[name].head(100)):
            raise InputError(f"The column '{name}' holds lists. Spread them over columns, or save them as .npy.")
    return table.drop(columns=[name for name in table if name.startswith("__index_level_")])


def _distinct(names: list[str]) -> list[str]:
    seen = Counter[str]()
    return [name if seen.update([name]) or seen[name] == 1 else f"{name} ({seen[name]})" for name in names]


def _roles(table: pd.DataFrame, header: bool, roles: dict[str, Any]) -> dict[str, str]:
    return {role: _column(table, header, wanted, role) for role, wanted in roles.items() if wanted is not None}


def _roles_for_run(table: pd.DataFrame, header: bool, roles: dict[str, Any], expected: Layout) -> dict[str, str]:
    """Find those of a run's label and id columns that new rows have."""
    if expected.columns and expected.conventions.get("header", True):
        given, name = expected.conventions.get("id", (None, None))
        if roles["id"] != given:
            return _roles(table, header, {"id": roles["id"]})
        return {"id": name} if name in table else {}
    present = {role: wanted for role, wanted in roles.items() if isinstance(wanted, int) or wanted in table}
    extra = table.shape[1] - math.prod(expected.shape)
    if extra not in {0, len(present)}:
        raise InputError(
            f"The run has {math.prod(expected.shape)} unnamed columns, and these rows have {table.shape[1]}. "
            "Name any others with --id and --label."
        )
    return _roles(table, header, present) if extra else {}


def _column(table: pd.DataFrame, header: bool, wanted: str | int, role: str) -> str:
    names = list(table.columns)
    if isinstance(wanted, int) and -len(names) <= wanted < len(names):
        if header and str(wanted) in names and names[wanted] != str(wanted):
            raise InputError(
                f"--{role} {wanted} may mean the column '{wanted}' or the one at that position, '{names[wanted]}'. "
                f"Give that name, or for the first: --set 'data.{role}=\"{wanted}\"'"
            )
        return names[wanted]
    if str(wanted) not in names:
        hint = suggest(str(wanted), names[:200]) if header else f"The columns have the positions 0 to {len(names) - 1}."
        raise InputError(f"--{role} {wanted}: the table has no such column. {hint}")
    return str(wanted)


def _ids(column: pd.Series | None) -> list[str] | None:
    return None if column is None else ["" if pd.isna(cell) else as_text(cell) for cell in column]


def _labels(column: pd.Series) -> np.ndarray:
    """Numbers stay numbers, so that they sort as such. Among words, NA may be a class."""
    cells = pd.Series(_ids(column), dtype=str)
    filled = cells[~cells.isin(NO_LABEL)]
    if filled.str.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d+)?").all():
        return filled.astype(float).reindex(cells.index).to_numpy()
    return cells.mask(cells.isin(NO_LABEL - {"NA"}), "").to_numpy(dtype=object)

"""From a file to a table with named columns, and its labels and ids."""

import itertools
import logging
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from deepcluster_core import Dataset, InputError, Layout, check_size
from deepcluster_core.toolkit.tables import check_width, is_value, respell

from . import lines
from .header import find_start, used_width
from .notes import without_notes
from .roles import as_ids, as_labels, roles_for_run, roles_of, side_columns
from .source import PARQUET, WORKBOOKS, Table

log = logging.getLogger("deepcluster")

CELLS_AT_ONCE = 500_000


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

    if header:
        table = without_notes(table)
    roles = {"label": source.label, "id": source.id}
    names = roles_for_run(table, header, roles, expected) if expected else roles_of(table, header, roles)
    labels = as_labels(table[names["label"]]) if "label" in names else None
    ids = as_ids(table[names["id"]]) if "id" in names else None
    if source.side and not header and not expected:
        raise InputError(f"data.side takes the names of columns, and {path} has no header row.")
    for role, name in names.items():
        if name in source.side and not expected:
            raise InputError(f"'{name}' is the {role} column, so it cannot be a side column too.")
    table = table.drop(columns=list(names.values()))
    if not set(table.columns) - set(source.side):
        raise InputError(f"{path} has no column besides the labels and ids. If it should, set data.separator.")
    told = {"decimal": source.decimal, "day_first": source.day_first}
    side = {} if expected else side_columns(table, source.side, told, separator)
    table = table.drop(columns=list(side))
    if expected and expected.columns:
        table = _as_in_training(table, expected.columns, had_header=known.get("header", True))

    table, conventions = respell(table, told, known, separator)
    conventions["header"] = header
    conventions |= {role: [roles[role], names[role]] for role in names}
    return Dataset(table, labels, ids, conventions=conventions, side=side)


def _as_in_training(table: pd.DataFrame, names: Sequence[str], had_header: bool) -> pd.DataFrame:
    """Leave out the columns that the run does not know. If it knows none, a later error lists them all."""
    if not had_header:
        return table.set_axis(names, axis=1)
    shared = [name for name in table if name in names]
    return table[shared] if shared else table


def _cells(source: Table, path: Path, expected: Layout | None) -> tuple[pd.DataFrame, bool, str]:
    if path.suffix.lower() in PARQUET:
        return _parquet(path), True, ","
    is_workbook = path.suffix.lower() in WORKBOOKS
    if is_workbook:
        rows, separator = lines.workbook(path, source.sheet), ","
    else:
        rows, separator = lines.delimited(path, source.separator)
    head = list(itertools.islice(rows, lines.SNIFFED_LINES))
    if not head:
        raise InputError(f"{path} has no rows.")
    check_width(max(used_width(cells) for _, cells in head))

    likely = expected.conventions.get("header", True) if expected else True
    names = [source.label, source.id, *source.side]
    if expected and expected.columns and likely:
        names += expected.columns
    words = {name for name in names if isinstance(name, str) and not name.isdecimal()}
    titles, header = find_start([cells for _, cells in head], words, source.header, likely)
    if titles:
        _check_titles(head, titles, header, separator, path)
    if not header:
        log.info("No header row, so the columns are called by their positions. If there is one: --set data.header=true")
    first = head[titles][1] if header else None
    width = len(first) if first and not is_workbook else max(len(cells) for _, cells in head[titles:])
    body = head[titles + 1 :] if header else head[titles:]
    table = _frame(itertools.chain(body, rows), width, first, path, pad=is_workbook)
    return _named(table, first), header, separator


def _named(table: pd.DataFrame, header: list[str] | None) -> pd.DataFrame:
    """Call each column by its header cell, or else by its position. Below a header, one with nothing in it goes."""
    cells = dict(enumerate(header or []))
    if header:
        table = table.drop(columns=[place for place in table if not cells.get(place) and (table[place] == "").all()])
    names = [" ".join(cells.get(place, "").split()) or str(place) for place in table]
    return table.set_axis(_distinct(names), axis=1)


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
    repeated = header if header and not all(is_value(cell) for cell in header if cell) else None
    needed = used_width(header) if header else width
    while batch := list(itertools.islice(rows, CELLS_AT_ONCE // width + 1)):
        for number, cells in batch:
            if len(cells) > width and used_width(cells) > width:
                raise InputError(
                    f"{path}, line {number} has {used_width(cells)} cells, and the table {width} columns. "
                    "Put quotes around a cell that contains the separator."
                )
            if len(cells) < needed and not pad:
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
    seen, distinct = Counter[str](), []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return distinct

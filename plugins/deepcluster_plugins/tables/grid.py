"""From rows of text cells to a table with named columns. Its index is each row's position among the data rows."""

import itertools
import logging
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from deepcluster_core import InputError, Layout
from deepcluster_core.toolkit.tables import check_width, is_value

from .delimited import SNIFFED_LINES, Delimited, Line
from .header import find_start, used_width
from .source import Table

log = logging.getLogger("deepcluster")

CELLS_AT_ONCE = 500_000


def table_of(file: Delimited | list[Line], source: Table, path: Path, expected: Layout | None) -> pd.DataFrame:
    """Return the cells as text. The table's `attrs` say whether it had a header, and its separator."""
    is_text = isinstance(file, Delimited)
    lines = file.lines if isinstance(file, Delimited) else lambda: file
    head = list(itertools.islice((line for line in lines() if any(line[1])), SNIFFED_LINES))
    if not head:
        raise InputError(f"{path} has no rows.")
    check_width(max(used_width(cells) for _, cells in head))
    separator = file.separator if isinstance(file, Delimited) else ","
    titles, has_header = _start(head, source, path, expected)
    if titles:
        _check_titles(head, titles, has_header, separator, path)
    start, first = head[titles]
    header = first if has_header else None
    width = len(header) if header and is_text else max(len(cells) for _, cells in head[titles:])

    columns = file.columns(start, width) if isinstance(file, Delimited) else None
    if columns is None:
        rest = itertools.dropwhile(lambda line: line[0] < start, lines())
        columns = _columns(rest, width, used_width(header) if header else width, path, pad=not is_text)
    table = pd.DataFrame({place: pd.array(column, dtype=str) for place, column in enumerate(columns)}, copy=False)
    if header:
        table = _without_repeats(table[1:].reset_index(drop=True), header)
    table = _named(_without_blanks(table), header)
    table.attrs = {"header": has_header, "separator": separator}
    return table


def _start(head: Sequence[Line], source: Table, path: Path, expected: Layout | None) -> tuple[int, bool]:
    likely = expected.conventions.get("header", True) if expected else True
    names = [source.label, source.id, *source.side]
    if expected and expected.columns and likely:
        names += expected.columns
    words = {name for name in names if isinstance(name, str) and not name.isdecimal()}
    rows = [cells for _, cells in head]
    is_a_list = ".txt" in path.name.lower() and all(len(cells) == 1 for cells in rows)
    if is_a_list and not expected:
        likely = len(rows[0][0].split()) == 1 and np.mean([len(cells[0].split()) for cells in rows]) >= 2
    titles, has_header = find_start(rows, words, source.header, likely)
    if not has_header:
        log.info("No header row, so the columns are called by their positions. If there is one: --set data.header=true")
    return titles, has_header


def _check_titles(head: Sequence[Line], titles: int, header: bool, separator: str, path: Path) -> None:
    if not header and separator == "," and all(re.fullmatch(r"-?\d+(,\d+)?", ",".join(c)) for _, c in head[titles:]):
        raise InputError(
            f"{path} may be one column with decimal commas, or two columns below a title. "
            "For one column: --set 'data.separator=\";\"'. For two, remove the title."
        )
    log.info(f"The table begins on line {head[titles][0]}. What is above it is taken for a title.")


def _columns(lines: Iterable[Line], width: int, needed: int, path: Path, pad: bool) -> list[pa.ChunkedArray]:
    """Collect the lines in batches, since Arrow keeps text far more compactly than lists do."""
    parts: list[list[pa.Array]] = [[] for _ in range(width)]
    short, rest = [], iter(lines)
    while batch := list(itertools.islice(rest, CELLS_AT_ONCE // width + 1)):
        for number, cells in batch:
            if len(cells) > width and used_width(cells) > width:
                raise InputError(
                    f"{path}, line {number} has {used_width(cells)} cells, and the table {width} columns. "
                    "Put quotes around a cell that contains the separator."
                )
            if len(cells) < needed and any(cells) and not pad:
                short.append(number)
        rows = [cells if len(cells) == width else (cells + [""] * width)[:width] for _, cells in batch]
        for own, column in zip(parts, zip(*rows, strict=True), strict=True):
            own.append(pa.array(column, pa.large_string()))
    if short:
        log.warning(
            f"{len(short):,} line(s) of {path.name} end early, first line {short[0]}. The rest count as missing."
        )
    return [pa.chunked_array(own) for own in parts]


def _rows_equal_to(table: pd.DataFrame, cells: Sequence[str]) -> pd.Index:
    matches = np.ones(len(table), bool)
    for place, cell in enumerate(cells):
        matches &= (table[place] == cell).to_numpy()
        if not matches.any():
            break
    return table.index[matches]


def _without_repeats(table: pd.DataFrame, header: list[str]) -> pd.DataFrame:
    if all(is_value(cell) for cell in header if cell):  # a row of data may look the same
        return table
    repeats = _rows_equal_to(table, header)
    if len(repeats):
        log.info(f"{len(repeats):,} row(s) repeat the header, and are left out. The others keep their ids.")
    return table.drop(repeats) if len(repeats) else table


def _without_blanks(table: pd.DataFrame) -> pd.DataFrame:
    blanks = _rows_equal_to(table, [""] * table.shape[1])
    if not len(blanks):
        return table
    table = table.drop(blanks)
    inner = blanks[blanks < table.index.max()] if len(table) else []
    if len(inner):
        log.info(f"{len(inner):,} blank row(s) are left out, first row {inner[0]}. The others keep their ids.")
    return table


def _named(table: pd.DataFrame, header: list[str] | None) -> pd.DataFrame:
    """Call each column by its header cell, or else by its position. Below a header, one with nothing in it goes."""
    cells = dict(enumerate(header or []))
    unused = [place for place in table if header and not cells.get(place) and (table[place] == "").all()]
    table = table.drop(columns=unused) if unused else table
    seen, names = Counter[str](), []
    for place in table:
        name = " ".join(cells.get(place, "").split()) or str(place)
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    table.columns = pd.Index(names)
    return table

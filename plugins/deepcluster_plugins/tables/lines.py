"""From a delimited file or a workbook to lines of text cells."""

import csv
import datetime
import gzip
import io
import itertools
import logging
import re
import statistics
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from deepcluster_core import InputError, as_text, decode, suggest
from deepcluster_core.toolkit.tables import MISSING, is_value

log = logging.getLogger("deepcluster")

Line = tuple[int, list[str]]
"""A line's number from 1, and its cells."""

MAX_BYTES = 2**31
SNIFFED_LINES = 200
SEPARATORS = ("\t", ";", "|", ",", " ")  # in a tie the earlier wins: "1,5;2,5" has two cells
ONE_COLUMN = "\x1f"
STEADY = 0.6  # the least share of the lines that a separator has to cut into one number of cells


def delimited(path: Path, separator: str | None) -> tuple[Iterator[Line], str]:
    """Return the lines that are not blank, and the separator."""
    with path.open("rb") as file:
        packed = file.read(2) == b"\x1f\x8b"
    _check_bytes(path, path.stat().st_size)
    with gzip.open(path) if packed else path.open("rb") as file:
        content = file.read(MAX_BYTES + 1) if packed else file.read()
    _check_bytes(path, len(content))
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path} is a workbook or an archive, whatever its name says. Save it as .xlsx or CSV.")
    lines = io.StringIO(decode(content, path).rstrip("\x1a"), newline="").readlines()
    if lines and lines[0].startswith("```"):  # pasted from a chat or a web page
        lines = ["" if line.startswith("```") else line for line in lines]
    csv.field_size_limit(MAX_BYTES - 1)
    separator = separator or _separator(lines)
    if separator == " ":
        lines = [line.strip() for line in lines]
    if separator in {"\t", ONE_COLUMN} and not _quoted_properly(lines, separator):
        return _cut(lines, separator, path, quoted=False), separator  # such files often leave quotes as they are
    return _cut(lines, separator, path), separator


def workbook(path: Path, name: str | None) -> Iterator[Line]:
    """Yield a sheet's lines that are not blank. A formula gives the value that was saved with it."""
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        _check_bytes(path, sum(member.file_size for member in archive.infolist()))
    book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
    if name is not None and name not in book.sheetnames:
        raise InputError(f"{path} has no sheet '{name}'. {suggest(name, book.sheetnames)}")
    for sheet in [book[name]] if name else [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]:
        sheet.reset_dimensions()  # some programs write wrong ones, which would drop rows
        rows = enumerate(([_cell(value) for value in row] for row in sheet.iter_rows(values_only=True)), 1)
        lines = ((number, cells) for number, cells in rows if any(cells))
        if first := next(lines, None):
            if name is None and len(book.worksheets) > 1:
                log.info(f"Reading the sheet '{sheet.title}'. For another of {book.sheetnames}: --set data.sheet=NAME")
            yield from itertools.chain([first], lines)
            return


def _cell(value: object) -> str:
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return "" if value is None else as_text(value).strip()


def _cut(lines: list[str], separator: str, path: Path, quoted: bool = True) -> Iterator[Line]:
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader, start = csv.reader(lines, delimiter=separator, skipinitialspace=True, quoting=quoting, strict=True), 1
    try:
        for cells in reader:
            stripped = [cell.strip() for cell in cells]
            if any(stripped):
                yield start, stripped
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f'{path}, line {start}: a " is not closed, or not doubled inside a cell ({error}).') from None


def _quoted_properly(lines: list[str], separator: str) -> bool:
    """Quotes that join lines which each have all their cells are a part of the text."""
    try:
        records = sum(1 for _ in _cut(lines, separator, Path()))
    except InputError:
        return False
    counts = [line.count(separator) for line in lines if line.strip()]
    return records == len(counts) or len(set(counts)) > 1 or separator == ONE_COLUMN


def _separator(lines: list[str]) -> str:
    """Choose the character that cuts the most lines into one number of cells."""
    if declared := re.fullmatch(r'"?sep=(.)"?\s*', lines[0] if lines else ""):
        lines[0] = ""
        return declared[1]
    head = list(itertools.islice(filter(str.strip, lines), SNIFFED_LINES))
    shares = {ONE_COLUMN: STEADY}
    for separator in SEPARATORS:
        rows = list(csv.reader([line.strip(" \r\n") for line in head], delimiter=separator, skipinitialspace=True))
        widths = [len(cells) for cells in rows]
        usual = max(statistics.multimode(widths), default=0)
        if usual > 1 and not _prose(rows, separator):
            shares[separator] = widths.count(usual) / len(widths)
    best = max(shares, key=lambda separator: shares[separator])
    if best == "," and "," not in head[0] and all(_sentence(line) for line in head[1:4]):
        return ONE_COLUMN
    if best == ONE_COLUMN and head and not re.search(r"[.!?] |, ", head[0]):
        # A header above ragged lines: reading on names the first line that does not fit.
        return next((mark for mark in SEPARATORS[:-1] if all(mark in line for line in head)), ONE_COLUMN)
    return best


def _sentence(line: str) -> bool:
    return len(line.split()) > 3 * line.count(",") + 2 and line.count(",") == line.count(", ")


def _prose(rows: list[list[str]], separator: str) -> bool:
    """Spaces separate only numbers. Words are cut by them too, and so are dates from times."""
    if separator != " ":
        return False
    cells = [cell for cells in rows[-20:] for cell in cells]
    numbers = sum(cell in MISSING or (is_value(cell) and not re.search("[,:]", cell)) for cell in cells)
    return numbers < 0.6 * len(cells)


def _check_bytes(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{path} holds more than {MAX_BYTES:,} bytes, the limit for a table. Save the rows as .npy.")

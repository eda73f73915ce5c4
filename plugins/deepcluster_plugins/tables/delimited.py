"""From a delimited file to rows of text cells."""

import csv
import gzip
import io
import itertools
import re
import statistics
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import pyarrow as pa
from pyarrow import compute
from pyarrow import csv as arrow_csv

from deepcluster_core import InputError, decode
from deepcluster_core.toolkit.tables import MISSING, is_value

Line = tuple[int, list[str]]
"""The number from 1 of the line on which a row begins, and its cells."""

MAX_BYTES = 2**31
SNIFFED_LINES = 200
SEPARATORS = ("\t", ";", "|", ",", " ")  # in a tie the earlier wins: "1,5;2,5" has two cells
ONE_COLUMN = "\x1f"
STEADY = 0.6  # the least share of the lines that a separator has to cut into one number of cells


def read_text(path: Path, encoding: str | None) -> str:
    """Return a file's text, unpacked if it is gzipped."""
    with path.open("rb") as file:
        packed = file.read(2) == b"\x1f\x8b"
    check_bytes(path, path.stat().st_size)
    with gzip.open(path) if packed else path.open("rb") as file:
        content = file.read(MAX_BYTES + 1) if packed else file.read()
    check_bytes(path, len(content))
    if content.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path} is a workbook or an archive, whatever its name says. Save it as .xlsx or CSV.")
    return decode(content, path, encoding).rstrip("\x1a")


def check_bytes(path: Path, size: int) -> None:
    """Refuse a file past the limit."""
    if size > MAX_BYTES:
        raise InputError(f"{path} holds more than {MAX_BYTES:,} bytes, the limit for a table. Save the rows as .npy.")


@dataclass(frozen=True)
class Delimited:
    """A file's content in UTF-8, and how it is cut."""

    path: Path
    content: bytes
    separator: str
    quoted: bool = True

    @classmethod
    def open(cls, path: Path, separator: str | None, encoding: str | None) -> Self:
        """Read a file, and find its separator unless that is given."""
        content = read_text(path, encoding).encode()
        if content[:10_000].count(b"\r\r\n"):  # from a program that translated its line ends twice
            content = content.replace(b"\r\r\n", b"\r\n")
        if content.startswith(b"```"):  # pasted from a chat or a web page
            content = re.sub(rb"(?m)^```.*$", b"", content)
        if declared := re.match(rb'"?sep=(.)"?[ \t]*(?=[\r\n])', content):
            content, separator = content[declared.end() :], separator or declared[1].decode()
        csv.field_size_limit(MAX_BYTES - 1)
        file = cls(path, content, separator or _separator(_lines_of(content)))
        may_hold_bare_quotes = file.separator in {"\t", ONE_COLUMN} and b'"' in content
        return replace(file, quoted=file._is_quoted_properly()) if may_hold_bare_quotes else file

    def lines(self) -> Iterator[Line]:
        """Yield every row, the blank ones too."""
        lines = _lines_of(self.content)
        if self.separator == " ":
            lines = map(str.strip, lines)
        quoting: Any = csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, quoting=quoting, strict=True)
        start = 1
        try:
            for cells in reader:
                yield start, [cell.strip() for cell in cells]
                start = reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f'{self.path}, line {start}: a " is not closed, or not doubled inside a cell ({error}).'
            ) from None

    def columns(self, first_line: int, width: int) -> list[Any] | None:
        """Parse the rows from a line on with Arrow, which is many times as quick. It takes only a regular file."""
        has_quotes = self.quoted and b'"' in self.content
        if self.separator == " " or not self.separator.isascii():
            return None
        if has_quotes and f'{self.separator} "'.encode() in self.content:
            return None
        names = [str(place) for place in range(width)]
        try:
            table = arrow_csv.read_csv(
                pa.BufferReader(self.content),
                arrow_csv.ReadOptions(skip_rows=first_line - 1, column_names=names, block_size=2**24),
                arrow_csv.ParseOptions(
                    delimiter=self.separator,
                    quote_char='"' if self.quoted else False,
                    newlines_in_values=has_quotes,
                    ignore_empty_lines=False,
                ),
                arrow_csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.large_string())),
            )
        except pa.ArrowInvalid:
            return None
        if has_quotes and first_line - 1 + len(table) < self._line_count():
            for _ in self.lines():  # Arrow lets an unclosed quote swallow lines
                pass
        return [compute.utf8_trim_whitespace(column) for column in table.columns]

    def _line_count(self) -> int:
        ends = max(self.content.count(b"\n"), self.content.count(b"\r"))
        return ends if self.content.endswith((b"\n", b"\r")) else ends + 1

    def _is_quoted_properly(self) -> bool:
        """Quotes that join lines which each have all their cells are a part of the text."""
        try:
            rows = sum(any(cells) for _, cells in self.lines())
        except InputError:
            return False
        counts = [line.count(self.separator) for line in _lines_of(self.content) if line.strip()]
        return rows == len(counts) or len(set(counts)) > 1 or self.separator == ONE_COLUMN


def _lines_of(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")


def _separator(lines: Iterator[str]) -> str:
    """Choose the character that cuts the most lines into one number of cells."""
    head = list(itertools.islice(filter(str.strip, lines), SNIFFED_LINES))
    shares = {ONE_COLUMN: STEADY}
    for separator in (mark for mark in SEPARATORS if any(mark in line for line in head)):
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

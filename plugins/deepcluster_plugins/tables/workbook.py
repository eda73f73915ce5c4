"""From an Excel workbook to rows of text cells."""

import datetime
import io
import logging
import zipfile
from pathlib import Path
from typing import Any

from deepcluster_core import InputError, as_text, suggest

from .delimited import Line, check_bytes

log = logging.getLogger("deepcluster")


def read_sheet(path: Path, name: str | None) -> list[Line]:
    """Return a sheet's rows. A formula gives the value that was saved with it."""
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        check_bytes(path, sum(member.file_size for member in archive.infolist()))
        sheets = [member for member in archive.namelist() if member.startswith("xl/worksheets/")]
        has_merged_cells = any(b"mergeCell " in archive.read(member) for member in sheets)
    # The mode that only reads is lighter, but does not know merged cells.
    book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=not has_merged_cells, data_only=True)
    if name is not None and name not in book.sheetnames:
        raise InputError(f"{path} has no sheet '{name}'. {suggest(name, book.sheetnames)}")
    for sheet in [book[name]] if name else [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]:
        if not has_merged_cells:
            sheet.reset_dimensions()  # some programs write wrong ones, which would drop rows
        rows = [[_shown(cell) for cell in row] for row in sheet.iter_rows()]
        if has_merged_cells:
            _fill_down(rows, sheet.merged_cells.ranges)
        if any(map(any, rows)):
            if name is None and len(book.worksheets) > 1:
                log.info(f"Reading the sheet '{sheet.title}'. For another of {book.sheetnames}: --set data.sheet=NAME")
            return list(enumerate(rows, 1))
    return []


def _fill_down(rows: list[list[str]], ranges: Any) -> None:
    """A cell merged downwards holds for each of its rows. One merged across is a title, and stays single."""
    for merged in ranges:
        if merged.min_col == merged.max_col:
            top, *below = rows[merged.min_row - 1 : merged.max_row]
            for row in below:
                row[merged.min_col - 1] = top[merged.min_col - 1]


def _shown(cell: Any) -> str:
    match cell.value:
        case None:
            return ""
        case datetime.datetime() as moment:
            return moment.isoformat(" ").removesuffix(" 00:00:00")
        case datetime.timedelta() as span:
            return f"{span.total_seconds():.3f} s"
        case int() as number if len(cell.number_format) > 1 and set(cell.number_format) == {"0"}:
            return str(number).zfill(len(cell.number_format))
    return as_text(cell.value).strip()

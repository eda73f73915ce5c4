"""Results go to standard output; progress and messages to standard error. Users' text is never markup."""

import logging
import re
import sys
import traceback
import warnings
from collections.abc import Iterable
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

output = Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 200)
messages = Console(markup=False, highlight=False, emoji=False, stderr=True, soft_wrap=True)
CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Spell out control characters, with which a name in a file could steer the terminal."""
    return CONTROLS.sub(lambda found: repr(found[0])[1:-1], text)


def complain(text: str, with_traceback: bool = False) -> None:
    """Print an error."""
    if with_traceback:
        traceback.print_exc()
    messages.print(Text.assemble(("Error: ", "bold red"), printable(text)))


def print_table(header: Iterable[str], rows: Iterable[Iterable[Any]]) -> None:
    """Print a table whose cells wrap rather than lose their ends."""
    table = Table(*(Column(printable(name), overflow="fold") for name in header), box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        table.add_row(*map(_as_text, row))
    output.print(table)


def _as_text(cell: Any) -> str:
    if cell is None:
        return ""
    return f"{cell:.4g}" if isinstance(cell, float) else printable(str(cell))


class _Handler(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.warned: set[str] = set()  # each chunk of a long file may give the same warning

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            if record.getMessage() in self.warned:
                return
            self.warned.add(record.getMessage())
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        messages.print(Text.assemble((prefix, "yellow"), printable(record.getMessage())))


def route_logging(debug: bool) -> None:
    """Print our own log, and keep other libraries' to `--debug`."""
    log = logging.getLogger("deepcluster")
    log.handlers, log.propagate = [_Handler()], False
    log.setLevel(logging.DEBUG if debug else logging.INFO)
    if not debug:
        warnings.simplefilter("ignore")
        logging.getLogger().addHandler(logging.NullHandler())

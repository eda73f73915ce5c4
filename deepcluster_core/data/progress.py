"""How far a slow pass over the rows has come."""

import logging
import time
from collections.abc import Callable
from contextvars import ContextVar

log = logging.getLogger("deepcluster")

SECONDS_BEFORE_A_BAR = 1
SECONDS_PER_LINE = 15

row_bar: ContextVar[Callable[[str, int, int], None] | None] = ContextVar("row_bar", default=None)
"""Draws a bar, given a name and the rows done and in all. The command sets it on a terminal."""


def row_progress(name: str, rows: int) -> Callable[[int], None]:
    """Return a function that shows how many rows are done: as a bar, or else now and then as a line."""
    started = told = time.perf_counter()

    def report(done: int) -> None:
        nonlocal told
        now, draw = time.perf_counter(), row_bar.get()
        if draw and now - started > SECONDS_BEFORE_A_BAR:
            draw(name, done, rows)
        elif now - told > SECONDS_PER_LINE:
            log.info(f"{name}: {done:,} of {rows:,} rows")
            told = now

    return report

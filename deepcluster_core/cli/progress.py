"""A live bar on a terminal, and plain lines in a pipe."""

import contextlib
import math
from collections.abc import Callable, Iterator
from datetime import timedelta

from rich.progress import BarColumn, Progress, TaskID, TextColumn
from rich.table import Column

from deepcluster_core.cli.console import messages
from deepcluster_core.data.progress import row_bar
from deepcluster_core.training.progress import Position

LINES_PER_STAGE = 20


@contextlib.contextmanager
def watching(live: bool) -> Iterator[Callable[[Position], None]]:
    """Give the function that shows a position. Unless it is `live`, it can be sent to other processes."""
    if not (live and messages.is_terminal):
        yield _print_line
        return
    tasks: dict[str, TaskID] = {}
    details = TextColumn("{task.fields[details]}", markup=False, table_column=Column(overflow="fold"))
    with Progress(TextColumn("{task.description}", markup=False), BarColumn(15), details, console=messages) as bars:

        def draw(name: str, done: int, total: int, text: str) -> None:
            if name not in tasks:
                tasks[name] = bars.add_task(name, details="")
            bars.update(tasks[name], completed=done, total=total, details=text)

        def show(position: Position) -> None:
            draw(position.title, position.step, position.steps, _details(position, "\N{NO-BREAK SPACE}"))

        token = row_bar.set(lambda name, done, rows: draw(name, done, rows, f"{done:,} of {rows:,} rows"))
        try:
            yield show
        finally:
            row_bar.reset(token)


def _print_line(position: Position) -> None:
    every = math.ceil(position.epochs / LINES_PER_STAGE)
    if position.ends_epoch and (position.epochs - position.epoch) % every == 0:
        messages.print(f"{position.title}: {_details(position)}")


def _details(position: Position, space: str = " ") -> str:
    # The first step includes compilation, so it says nothing about the pace.
    left = timedelta(seconds=round(position.seconds_left)) if position.step > 1 else "?"
    values = "  ".join(f"{name}{space}{value:.4g}" for name, value in position.values.items())
    return f"epoch {position.epoch}/{position.epochs}  {left} left  {values}"

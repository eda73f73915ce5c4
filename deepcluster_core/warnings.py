"""Keeping a run's warnings, so that they outlast the terminal."""

import contextlib
import logging
from collections.abc import Iterator
from contextvars import ContextVar

log = logging.getLogger("deepcluster")

_noted: ContextVar[list[str] | None] = ContextVar("noted", default=None)


@contextlib.contextmanager
def noted_warnings() -> Iterator[list[str]]:
    """Collect our warnings. Inside another such block, the list begins with those that it has."""
    warnings = list(_noted.get() or ())
    token = _noted.set(warnings)
    try:
        yield warnings
    finally:
        _noted.reset(token)


def _note(record: logging.LogRecord) -> bool:
    warnings = _noted.get()
    if record.levelno >= logging.WARNING and warnings is not None:
        warnings.append(record.getMessage())
    return True


log.addFilter(_note)

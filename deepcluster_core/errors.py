"""The two ways in which a command fails, and the wording that errors share."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches


class InputError(ValueError):
    """The user's recipe, data or options are wrong. The CLI exits with 2."""


class RunError(RuntimeError):
    """The input was acceptable, but training or saving failed. The CLI exits with 1."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """Return a sentence that offers the nearest choice, or else lists them all."""
    known = sorted(choices)
    if near := get_close_matches(word.lower(), known, n=1):
        return f"Did you mean '{near[0]}'?"
    return f"Choose from: {', '.join(known)}." if known else "There is nothing to choose from here."


@contextlib.contextmanager
def writing(where: object) -> Iterator[None]:
    """Name the place in an error such as a full disk, which comes without one."""
    try:
        yield
    except OSError as error:
        error.filename = error.filename or str(where)
        raise


def describe(error: BaseException) -> str:
    """Word an exception for a user: ours speak for themselves, others need their type."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    if isinstance(error, InputError | RunError | ChildProcessError):
        return str(error)
    return f"{type(error).__name__}: {error}"


def first_few(items: Sequence[str], most: int) -> str:
    """List items in a message, with "..." for any beyond `most`."""
    return ", ".join([*items[:most], "..."] if len(items) > most else items)

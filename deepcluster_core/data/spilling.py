"""Arrays with an entry per row, which go to a temporary file when they are large."""

import errno
import itertools
import mmap
import shutil
import tempfile
from collections.abc import Iterable
from weakref import WeakValueDictionary

import numpy as np

from deepcluster_core.data.rows import Rows, chunks, form_of
from deepcluster_core.errors import writing

MEMORY_BYTES = 2**29
"""For all the collected arrays that are alive. Each may take half of what is left."""
SMALL_BYTES = 2**20

_in_memory: WeakValueDictionary[int, np.ndarray] = WeakValueDictionary()


def collected(parts: Iterable[np.ndarray], rows: int) -> np.ndarray:
    """Join arrays that have at most this many rows in all. A large result is mapped from a file without a name."""
    parts = iter(parts)
    first = next(parts, None)
    if first is None:
        return np.empty(0)
    size = rows * first[:1].nbytes
    left = MEMORY_BYTES - sum(array.nbytes for array in list(_in_memory.values()))
    if size <= max(SMALL_BYTES, left // 2):
        return _joined_in_memory(first, parts, rows)
    _check_temporary_space(size)
    return _joined_on_disk(first, parts)


def selected(x: Rows, chosen: np.ndarray | None) -> Rows:
    """Return the rows at which `chosen` is true, or without it all of them."""
    if chosen is None or chosen.all():
        return x
    if form_of(x) != "array" or not chosen.any():
        return x[chosen]
    parts = (x[rows][chosen[rows]] for rows in chunks(x) if chosen[rows].any())
    return collected(parts, int(chosen.sum()))


def _joined_in_memory(first: np.ndarray, rest: Iterable[np.ndarray], rows: int) -> np.ndarray:
    result = np.empty((rows, *first.shape[1:]), first.dtype)
    _in_memory[id(result)] = result
    filled = 0
    for part in itertools.chain([first], rest):
        result[filled : filled + len(part)] = part
        filled += len(part)
    return result[:filled]


def _joined_on_disk(first: np.ndarray, rest: Iterable[np.ndarray]) -> np.ndarray:
    filled = 0
    with writing(f"{tempfile.gettempdir()}, the TMPDIR"), tempfile.TemporaryFile() as file:
        for part in itertools.chain([first], rest):
            # Written and not assigned: on a full disk, assigning to a map kills the process.
            file.write(np.ascontiguousarray(part, first.dtype).data)
            filled += len(part)
        file.flush()
        return np.ndarray((filled, *first.shape[1:]), first.dtype, mmap.mmap(file.fileno(), 0))


def _check_temporary_space(size: int) -> None:
    folder = tempfile.gettempdir()
    free = shutil.disk_usage(folder).free
    if size > free:
        raise OSError(
            errno.ENOSPC,
            f"These rows need {size / 1e9:,.1f} GB of temporary space, and {folder} has {free / 1e9:,.1f} GB. "
            "Free some, or set TMPDIR to a folder on a larger disk.",
        )

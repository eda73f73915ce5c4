"""The three forms that rows take, and working through them a chunk at a time."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np

from deepcluster_core.errors import InputError

Rows = Any
"""A NumPy array, which may be memory-mapped; a SciPy CSR array; or a pandas table with text for column names."""
Form = Literal["array", "sparse", "table"]

MAX_BYTES = 2**33
MAX_STREAMED_BYTES = 2**40
MAX_ROWS = 2**27
MAX_FEATURES = 2**18
CHUNK_VALUES = 2**20
CHUNK_ROWS = 2**14
COPY_TOLERANCE = 1e-4  # as a share of the widest column's deviation


def form_of(x: Rows) -> Form:
    """Return "array", "sparse" or "table", without importing their libraries."""
    if hasattr(x, "columns"):
        return "table"
    return "sparse" if hasattr(x, "tocsr") else "array"


def as_rows(x: Any) -> Rows:
    """Return what a caller gave as one of the three forms."""
    x = in_pandas(x)
    match form_of(x):
        case "table":
            return x.set_axis([str(name) for name in x.columns], axis=1).reset_index(drop=True)
        case "sparse":
            from scipy.sparse import csr_array

            return csr_array(x, copy=True)  # SciPy sorts indices in place
    return np.asanyarray(x) if isinstance(x, np.memmap) else np.asarray(x)


def in_pandas(x: Any) -> Any:
    """Convert a table or a column of polars or Arrow, and a masked array's gaps. Anything else stays as it is."""
    if isinstance(x, np.ma.MaskedArray):
        return np.ma.filled(x.astype(float), np.nan) if np.ma.is_masked(x) else x.data
    if hasattr(x, "collect_schema") and hasattr(x, "collect"):
        x = x.collect()
    return x.to_pandas() if hasattr(x, "to_pandas") and not hasattr(x, "iloc") else x


def dense(x: Rows) -> np.ndarray:
    """Return the rows as an array. A table has to hold only numbers."""
    match form_of(x):
        case "table":
            try:
                return x.astype(float).to_numpy()
            except (TypeError, ValueError) as error:
                raise InputError(f"These rows have to be numbers, with none missing ({error}).") from None
        case "sparse":
            check_size(x.shape)
            return x.toarray()
    return x


def check_size(shape: Sequence[int], bytes_each: float = 4, streamed: bool = False) -> None:
    """Refuse data past the limits, which are wider for rows that stay on disk. A source calls this before it reads."""
    if shape[0] > MAX_ROWS:
        raise InputError(f"The data has {shape[0]:,} rows, and the limit is {MAX_ROWS:,}.")
    features = math.prod(shape[1:])
    if features > MAX_FEATURES:
        raise InputError(f"A row has {features:,} values, and the limit is {MAX_FEATURES:,}.")
    values = shape[0] * features
    most_values = int((MAX_STREAMED_BYTES if streamed else MAX_BYTES) / bytes_each)
    if values > most_values:
        raise InputError(f"The data has {values:,} values, and the limit is {most_values:,}.")


def chunks(x: Rows, as_they_are: bool = False, most: int | None = None) -> Iterator[slice]:
    """Cut the rows into slices that take a few megabytes each once dense.

    Tables and sparse rows that stay `as_they_are` take less room, and get longer slices. `most` limits their rows.
    """
    fewest = CHUNK_ROWS // 8 if as_they_are else 1
    fitting = CHUNK_VALUES // math.prod(x.shape[1:])
    size = min(CHUNK_ROWS, most or CHUNK_ROWS, max(fewest, fitting))
    return (slice(start, start + size) for start in range(0, x.shape[0], size))


def sample(x: Rows, count: int, rng: np.random.Generator) -> Rows:
    """Return up to `count` random rows, in their order."""
    return x if x.shape[0] <= count else x[rng.permutation(x.shape[0]) < count]


def largest_value(x: Rows) -> float:
    """Return the largest absolute value of numeric rows, without a copy."""
    return max(abs(float(x.min())), abs(float(x.max())))


def fingerprint_of(x: Rows) -> str:
    """Return a SHA-256 of the shape and the values, whatever the type of the numbers."""
    digest = hashlib.sha256(repr(x.shape).encode())
    match form_of(x):
        case "table":
            digest.update(repr(list(x.columns)).encode())
            for _, column in x.items():
                digest.update(_bytes_of(column))
        case "sparse":
            for part in x.indptr, x.indices, x.data:
                for start in range(0, len(part), CHUNK_VALUES):
                    digest.update(np.ascontiguousarray(part[start : start + CHUNK_VALUES], "<f8").data)
        case "array" if x.dtype.kind in "biuf":
            for rows in chunks(x):
                digest.update(np.ascontiguousarray(x[rows], "<f8").data)
        case "array":
            digest.update(repr(x.tolist()).encode())
    return digest.hexdigest()


def _bytes_of(column: Any) -> bytes:
    from pandas.util import hash_pandas_object

    if column.dtype.kind in "biuf":
        return column.to_numpy("<f8", na_value=np.nan).tobytes()
    if column.dtype == object:  # whose cells may be arrays, which print only their ends
        column = column.map(lambda cell: cell.tobytes().hex() if _is_numeric_array(cell) else str(cell))
    return hash_pandas_object(column, index=False).to_numpy().tobytes()


def _is_numeric_array(cell: Any) -> bool:
    return isinstance(cell, np.ndarray) and cell.dtype != object


def count_distinct(x: np.ndarray, enough: int) -> int:
    """Count the different rows, but stop at `enough`."""
    seen: set[bytes] = set()
    for row in x:
        seen.add(hashlib.sha256((row + 0.0).tobytes()).digest())  # adding 0 turns -0.0 into 0.0
        if len(seen) >= enough:
            break
    return len(seen)


def count_copies(x: np.ndarray) -> np.ndarray:
    """For each set of rows that are the same up to rounding, return their number at one of them, and 0 at the rest."""
    flat = x.reshape(len(x), -1)
    direction = np.random.default_rng(0).normal(size=flat.shape[1])
    order = np.argsort(np.concatenate([flat[rows] @ direction for rows in chunks(flat)]), kind="stable")
    rounding = COPY_TOLERANCE * float(np.std(sample(flat, 1_000, np.random.default_rng(0)), axis=0).max())
    is_first = np.ones(len(flat), bool)
    for rows in chunks(flat):  # along the direction, copies follow each other
        earlier, later = order[:-1][rows], order[1:][rows]
        is_first[later] = np.abs(flat[later] - flat[earlier]).max(axis=1, initial=0) > rounding
    starts, counts = np.flatnonzero(is_first[order]), np.zeros(len(flat), int)
    counts[order[starts]] = np.diff(starts, append=len(flat))
    return counts


def require_unit_range(x: np.ndarray, who: str, alternative: str, transform: str | None = None) -> None:
    """Refuse rows outside 0..1 on behalf of a component that treats values as probabilities.

    The message offers the `transform` that would scale them, and the `alternative` to scaling.
    """
    if x.min() < 0 or x.max() > 1:
        step = f"'{transform}'" if transform else "a step that scales it"
        raise InputError(
            f"{who} needs values from 0 to 1, but the data runs from {x.min():.4g} to {x.max():.4g}. "
            f"Add {step} to the recipe's 'preprocess', or {alternative}."
        )

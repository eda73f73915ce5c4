"""The rows that a source returns, and the checks that all sources share."""

import hashlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from deepcluster_core.errors import InputError

MAX_VALUES = 2**31
MAX_FEATURES = 2**18
CHUNK_VALUES = 2**20


@dataclass(frozen=True)
class Dataset:
    """Numeric rows of one shape, in input order. `x` may be memory-mapped."""

    x: np.ndarray
    labels: np.ndarray | None = None
    """As the user wrote them. NaN and empty text mean that a row has none."""
    ids: Sequence[str] | None = None
    """Defaults to the row numbers."""
    test: np.ndarray | None = None
    """True for the rows of the data set's own test split, if it has one."""
    skipped: Sequence[str] = ()
    """The ids of inputs that could not be read, and so have no row."""

    def __post_init__(self) -> None:
        if self.x.dtype.kind not in "biuf":
            raise InputError(f"The rows must be real numbers, but their type is {self.x.dtype}.")
        if self.x.shape[:1] == (0,):
            raise InputError("The data has no rows.")
        if self.x.ndim < 2 or self.x.size == 0:
            raise InputError(
                f"The data has the shape {self.x.shape}, but it needs rows and at least one column. "
                "Save one row as x.reshape(1, -1), or one feature as x.reshape(-1, 1)."
            )
        check_size(self.x.shape)
        for name, column in ("labels", self.labels), ("ids", self.ids):
            if column is not None and len(column) != len(self.x):
                raise InputError(f"The data has {len(self.x):,} rows but {len(column):,} {name}.")
        if self.x.dtype.kind == "f":
            self._check_finite()

    def _check_finite(self) -> None:
        for rows in chunks(self.x):
            finite = np.abs(self.x[rows]) <= np.finfo(np.float32).max
            if not finite.all():
                row, *column = np.argwhere(~finite)[0].tolist()
                raise InputError(
                    f"Row {rows.start + row}, column {', '.join(map(str, column))} (counting from 0) holds "
                    f"{self.x[rows.start + row, *column]}. Fill in or remove missing and infinite values."
                )

    def fingerprint(self) -> str:
        """Return a SHA-256 of the shape and the values, whatever their type."""
        digest = hashlib.sha256(repr(self.x.shape).encode())
        for rows in chunks(self.x):
            digest.update(np.ascontiguousarray(self.x[rows], "<f8").data)
        return digest.hexdigest()


def check_size(shape: Sequence[int]) -> None:
    """Refuse data past the limits. A source calls this before it reads, where it knows the shape."""
    if (features := math.prod(shape[1:])) > MAX_FEATURES:
        raise InputError(f"A row has {features:,} values, and the limit is {MAX_FEATURES:,}.")
    if (values := math.prod(shape)) > MAX_VALUES:
        raise InputError(f"The data has {values:,} values, and the limit is {MAX_VALUES:,}.")


def chunks(x: np.ndarray) -> Iterator[slice]:
    """Cut the rows into slices that take a few megabytes each."""
    size = max(1, CHUNK_VALUES // math.prod(x.shape[1:]))
    return (slice(start, start + size) for start in range(0, len(x), size))


def map_chunks(function: Callable[[np.ndarray], np.ndarray], x: np.ndarray) -> np.ndarray:
    """Apply a row-wise function in float64, so that large offsets cost no precision, and return float32."""
    result = np.empty((len(x), *function(x[:1].astype(np.float64)).shape[1:]), np.float32)
    for rows in chunks(x):
        result[rows] = function(x[rows].astype(np.float64))
    return result


def largest_value(x: np.ndarray) -> float:
    """Return the largest absolute value, without a copy."""
    return max(abs(float(x.min())), abs(float(x.max())))


def count_distinct(x: np.ndarray, enough: int) -> int:
    """Count the different rows, but stop at `enough`."""
    seen: set[bytes] = set()
    for row in x:
        seen.add(hashlib.sha256((row + 0.0).tobytes()).digest())  # adding 0 turns -0.0 into 0.0
        if len(seen) >= enough:
            break
    return len(seen)


def require_unit_range(x: np.ndarray, who: str, alternative: str) -> None:
    """Refuse rows outside 0..1 on behalf of a component that treats values as probabilities."""
    if x.min() < 0 or x.max() > 1:
        raise InputError(
            f"{who} needs values from 0 to 1, but the data runs from {x.min():.4g} to {x.max():.4g}. "
            f"Add 'unit_range' to the recipe's 'preprocess', or {alternative}."
        )

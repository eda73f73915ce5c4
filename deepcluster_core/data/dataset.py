"""What a source returns, and the checks that all sources share."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from deepcluster_core.data.rows import Rows, check_size, chunks, form_of
from deepcluster_core.errors import InputError


@dataclass(frozen=True)
class Layout:
    """How a run's training data was laid out, and so what it expects of new rows."""

    shape: tuple[int, ...]
    """Of one row."""
    columns: Sequence[str] | None = None
    """A table's names."""
    conventions: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Dataset:
    """Rows in input order: numbers of one shape, or a table of any cells."""

    x: Rows
    labels: np.ndarray | None = None
    """As the user wrote them. NaN and empty text mean that a row has none."""
    ids: Sequence[str] | None = None
    """Defaults to the row numbers."""
    test: np.ndarray | None = None
    """True for the rows of the data set's own test split, if it has one."""
    skipped: Sequence[str] = ()
    """The ids of inputs that could not be read, and so have no row."""
    conventions: Mapping[str, Any] = field(default_factory=dict)
    """What the source found out and a short file may not show, such as the order of day and month. Saved as JSON."""

    def __post_init__(self) -> None:
        x, form = self.x, form_of(self.x)
        if form != "table" and x.dtype.kind not in "biuf":
            raise InputError(f"The rows must be real numbers, but their type is {x.dtype}.")
        if x.shape[:1] == (0,):
            raise InputError("The data has no rows.")
        if x.ndim < 2 or 0 in x.shape:
            raise InputError(
                f"The data has the shape {x.shape}, but it needs rows and at least one column. "
                "Save one row as x.reshape(1, -1), or one feature as x.reshape(-1, 1)."
            )
        check_size(x.shape if form == "array" else (1, *x.shape[1:]), streamed=True)
        for name, column in ("labels", self.labels), ("ids", self.ids):
            if column is not None and len(column) != x.shape[0]:
                raise InputError(f"The data has {x.shape[0]:,} rows but {len(column):,} {name}.")
        if form == "table" and x.columns.has_duplicates:
            raise InputError(f"Two columns are called '{x.columns[x.columns.duplicated()][0]}'. Rename one.")
        if form != "table" and x.dtype.kind == "f":
            self._check_finite()

    @property
    def layout(self) -> Layout:
        """What new rows have to look like."""
        return Layout(self.x.shape[1:], list(self.x.columns) if form_of(self.x) == "table" else None, self.conventions)

    def _check_finite(self) -> None:
        largest, sparse = np.finfo(np.float32).max, form_of(self.x) == "sparse"
        if sparse and (np.abs(self.x.data) <= largest).all():
            return
        for rows in chunks(self.x):
            finite = np.abs(self.x[rows].toarray() if sparse else self.x[rows]) <= largest
            if not finite.all():
                row, *column = np.argwhere(~finite)[0].tolist()
                raise InputError(
                    f"Row {rows.start + row}, column {', '.join(map(str, column))} (counting from 0) holds "
                    f"{self.x[rows.start + row, *column]}. Fill in or remove missing and infinite values."
                )

    @cached_property
    def fingerprint(self) -> str:
        """A SHA-256 of the shape and the values, whatever the type of the numbers."""
        x, digest = self.x, hashlib.sha256(repr(self.x.shape).encode())
        match form_of(x):
            case "table":
                from pandas.util import hash_pandas_object

                digest.update(repr(list(x.columns)).encode() + hash_pandas_object(x.astype(str)).to_numpy().tobytes())
            case "sparse":
                for part in x.indptr, x.indices, x.data:
                    digest.update(np.ascontiguousarray(part, "<f8").data)
            case "array":
                for rows in chunks(x):
                    digest.update(np.ascontiguousarray(x[rows], "<f8").data)
        return digest.hexdigest()

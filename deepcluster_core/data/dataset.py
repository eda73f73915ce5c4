"""What a source returns, and the checks that all sources share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from deepcluster_core.data.hints import Hints
from deepcluster_core.data.labels import comparable
from deepcluster_core.data.rows import Rows, check_size, chunks, dense, fingerprint_of, form_of
from deepcluster_core.errors import InputError


@dataclass(frozen=True)
class Layout:
    """How a run's training data was laid out, and so what it expects of new rows."""

    shape: tuple[int, ...]
    """Of one row."""
    columns: Sequence[str] | None = None
    """A table's names."""
    conventions: Mapping[str, Any] = field(default_factory=dict)
    """Those of the training data set."""
    feature_names: Sequence[str] | None = None
    """Those of the training data set. A source can put new rows' columns in this order."""
    kind: str | None = None
    """That of the training data set, if it stated one."""


@dataclass(frozen=True)
class Dataset:
    """Rows in input order: numbers of one shape, or a table of any cells."""

    x: Rows
    """The features: an array, a CSR array or a DataFrame."""
    labels: np.ndarray | None = None
    """As the user wrote them. None, NaN and empty text mean that a row has none."""
    ids: Sequence[str] | None = None
    """Defaults to the row numbers."""
    test: np.ndarray | None = None
    """True for the rows of the data set's own test split, if it has one."""
    skipped: Sequence[str] = ()
    """The ids of inputs that could not be read, and so have no row."""
    conventions: Mapping[str, Any] = field(default_factory=dict)
    """What the source found out and a short file may not show, such as the order of day and month. Saved as JSON."""
    kind: str | None = None
    """What the rows are, such as "images". `dcluster fit` runs the recipe `default_KIND`, and guesses without one."""
    side: Mapping[str, Rows] = field(default_factory=dict)
    """Side columns: arrays with an entry per row that are not features, such as batches, hints or raw counts."""
    feature_names: Sequence[str] | None = None
    """What an array's columns are called, such as genes. A table has its own names."""
    hints: Hints | None = None
    """What the user knows of a few rows. A source leaves this to the recipe's `hints`."""

    def __post_init__(self) -> None:
        side = {name: _as_side_column(column) for name, column in self.side.items()}
        object.__setattr__(self, "side", side)
        self._check_shape()
        self._check_lengths()
        if form_of(self.x) == "table":
            self._check_names()
        elif self.x.dtype.kind == "f":
            self._check_finite()

    @property
    def layout(self) -> Layout:
        """What new rows have to look like."""
        columns = list(self.x.columns) if form_of(self.x) == "table" else None
        feature_names = None if self.feature_names is None else [str(name) for name in self.feature_names]
        return Layout(self.x.shape[1:], columns, self.conventions, feature_names, self.kind)

    def _check_shape(self) -> None:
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

    def _check_lengths(self) -> None:
        rows, width = self.x.shape[0], self.x.shape[-1]
        for name, column in ("labels", self.labels), ("ids", self.ids):
            if column is not None and len(column) != rows:
                raise InputError(f"The data has {rows:,} rows but {len(column):,} {name}.")
        for name, side in self.side.items():
            if side.shape[:1] != (rows,):
                raise InputError(
                    f"The data has {rows:,} rows, but its side column '{name}' has the shape {side.shape}."
                )
        if self.feature_names is not None and len(self.feature_names) != width:
            raise InputError(f"The data has {width:,} columns but {len(self.feature_names):,} feature names.")

    def _check_names(self) -> None:
        names = self.x.columns
        if names.has_duplicates:
            raise InputError(f"Two columns are called '{names[names.duplicated()][0]}'. Rename one.")

    def _check_finite(self) -> None:
        largest = np.finfo(np.float32).max
        if form_of(self.x) == "sparse" and (np.abs(self.x.data) <= largest).all():
            return
        for rows in chunks(self.x):
            values = dense(self.x[rows])
            finite = np.abs(values) <= largest
            if self.kind == "series":  # which may have gaps
                finite |= np.isnan(values)
            if not finite.all():
                row, *column = np.argwhere(~finite)[0].tolist()
                raise InputError(
                    f"Row {rows.start + row}, column {', '.join(map(str, column))} (counting from 0) holds "
                    f"{self.x[rows.start + row, *column]}. Fill in or remove missing and infinite values."
                )

    @cached_property
    def fingerprint(self) -> str:
        """A SHA-256 of the shape and the values, whatever the type of the numbers."""
        return fingerprint_of(self.x)


def _as_side_column(column: Any) -> Rows:
    return column.tocsr() if form_of(column) == "sparse" else comparable(column)

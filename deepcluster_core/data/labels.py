"""Class numbers for the labels that a user wrote."""

import logging
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal, Self

import numpy as np

from deepcluster_core.errors import InputError

log = logging.getLogger("deepcluster")

MAX_CLASSES = 1_000
UNLABELLED = -1
MinusOne = Literal["auto", "class", "unlabelled"]


@dataclass(frozen=True)
class Labels:
    """Row `i` is of the class `values[numbers[i]]`, or has no label where the number is -1."""

    numbers: np.ndarray
    """Each row's class, counted from 0."""
    values: list[Any]
    """The classes as plain numbers or text."""

    @property
    def names(self) -> list[str]:
        """The classes as text."""
        return [as_text(value) for value in self.values]

    @property
    def known(self) -> np.ndarray:
        """True for the rows that have a label."""
        return self.numbers != UNLABELLED

    @classmethod
    def read(cls, values: np.ndarray, minus_one: MinusOne = "auto") -> Self | None:
        """Number the classes in sorted order. Return None if no row has a label."""
        values = comparable(values)
        classes, inverse = np.unique(values, return_inverse=True)
        names = [as_text(value) for value in classes]
        blank = {"", "nan"} if values.dtype.kind == "f" else {""}
        if "-1" in names and _minus_one_is_blank(set(names) - blank - {"-1"}, minus_one):
            log.info("The label -1 is read as 'no label'. If it is a class, set 'minus_one: class'.")
            blank.add("-1")
        kept = np.array([name.strip() not in blank for name in names])
        if kept.sum() > MAX_CLASSES:
            raise InputError(
                f"The labels take {kept.sum():,} different values, and the limit is {MAX_CLASSES:,} classes. "
                "Labels must be classes, not measurements or ids."
            )
        numbers = np.where(kept, np.cumsum(kept) - 1, UNLABELLED)[inverse]
        return cls(numbers, [_plain(value) for value in classes[kept]]) if kept.any() else None


def comparable(values: Any) -> np.ndarray:
    """Return a column as an array that can be sorted: all numbers with NaN for a gap, or all text with "" for one."""
    # NumPy would turn the NaN in a list of words into the word "nan".
    column = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
    if column.dtype != object:
        return column
    import pandas as pd

    places, distinct = pd.factorize(column.ravel())  # a gap of any type has the place -1
    places = places.reshape(column.shape)
    if all(isinstance(value, Real | np.bool) for value in distinct):
        numbers = np.array(distinct.tolist())
        are_exact = len(np.unique(numbers)) == len(distinct)  # very long whole numbers may not be
        if are_exact:
            return np.append(numbers, np.nan)[places] if (places < 0).any() else numbers[places]
    return np.array([*map(as_text, distinct), ""], dtype=object)[places]


def as_numbers(column: np.ndarray) -> np.ndarray:
    """Return a column as numbers that a training step can take.

    Dates become days since 1970, and texts are numbered from 0 in sorted order, with -1 for an empty one.
    """
    if column.dtype.kind in "mM":
        since = column - np.datetime64("1970") if column.dtype.kind == "M" else column
        return since / np.timedelta64(1, "D")
    if column.dtype.kind in "biuf":
        overflows = column.dtype.kind != "f" and max(int(column.max()), -int(column.min())) >= 2**31
        return column.astype(np.float64) if overflows else column
    names, places = np.unique(column, return_inverse=True)
    has_blank = as_text(names[0]) == ""
    return places - 1 if has_blank else places


def as_text(value: object) -> str:
    """Write a label or an id as the user would: 3.0 from a float array is "3"."""
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def _plain(value: object) -> Any:
    value = value.item() if isinstance(value, np.number | np.bool) else value
    return value if isinstance(value, int | float) else as_text(value)


def _minus_one_is_blank(others: set[str], choice: MinusOne) -> bool:
    """By scikit-learn's custom, -1 means no label. But -1 and 1 are also a common pair of classes."""
    if choice != "auto":
        return choice == "unlabelled"
    if others == {"0", "1"}:
        raise InputError(
            "The labels are -1, 0 and 1, so -1 may be a class or may mark rows without a label. "
            "Say which: --set minus_one=class or --set minus_one=unlabelled."
        )
    return len(others) != 1 and not any(name.startswith("-") for name in others)

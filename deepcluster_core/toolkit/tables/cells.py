"""A column's cells as text, as categories or as vectors, whatever their pandas type."""

import re
import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from deepcluster_core.data.labels import as_text

MISSING = {
    "", "na", "n/a", "n.a.", "nan", "nat", "null", "none", "?", "-", "--", "\u2013", "\u2014", ".", "<na>",
    "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "inf", "-inf",
}  # fmt: skip
"""The cells that mean no value, in lower case."""
WHOLE_NUMBER = re.compile(r"^(-?\d+)\.0+$")
BRACKETS = "[](){}"
PEEKED_VECTORS = 50


def texts(column: pd.Series) -> np.ndarray:
    """Return each cell as text, which is empty if it is missing."""
    return by_cell(column, lambda cell: "" if cell.lower() in MISSING else cell, object)


def levels(column: pd.Series) -> np.ndarray:
    """Return each cell as a category. Case, spacing and a last point do not count, and 1.0 is 1.

    None and NA are kept, since they may be an answer and a continent.
    """
    return by_cell(column, _level, object)


def vectors(column: pd.Series, size: int) -> np.ndarray:
    """Return rows x `size`, from cells such as [0.1, 0.2]. A cell that is no such vector gives NaN."""
    rows = np.full((len(column), size), np.nan)
    for row, cell in zip(rows, column, strict=True):
        values = _vector(cell)
        if len(values) == size:
            row[:] = values
    return np.where(np.isfinite(rows), rows, np.nan)


def vector_size(column: pd.Series) -> int:
    """Return the length of the vectors that most cells hold, or 0."""
    if column.dtype.kind != "O":
        return 0
    cells = column.dropna().head(PEEKED_VECTORS)
    sizes = [len(_vector(cell)) for cell in cells if not isinstance(cell, str) or cell.lower() not in MISSING]
    usual = max(sizes, key=sizes.count, default=0)
    return usual if usual > 1 and sizes.count(usual) >= 0.8 * len(sizes) else 0


def by_cell(column: pd.Series, convert: Callable[[str], Any], dtype: type) -> np.ndarray:
    """Apply a function to the text of each cell. Cells that repeat cost one call."""
    places, cells = distinct_cells(column)
    return np.array([*map(convert, cells), convert("")], dtype)[places]


def distinct_cells(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Return each row's place among the different cells, or -1 for pandas' own missing value, and those cells."""
    try:
        places, distinct = pd.factorize(column)
    except TypeError:  # cells that are lists
        places, distinct = pd.factorize(column.map(str, na_action="ignore"))
    cells = distinct.tolist() if isinstance(column.dtype, pd.StringDtype) else map(as_text, distinct)
    return places, [unicodedata.normalize("NFC", cell.strip()) for cell in cells]


def _level(cell: str) -> str:
    if cell.lower() in MISSING and cell.lower() != "none" and cell != "NA":
        return ""
    plain = " ".join(unicodedata.normalize("NFKC", cell).split()).removesuffix(".")
    return WHOLE_NUMBER.sub(r"\1", plain).casefold()


def _vector(cell: Any) -> np.ndarray:
    if isinstance(cell, str):
        has_brackets = cell.lstrip().startswith(("[", "(", "{"))
        parts = cell.strip().strip(BRACKETS).replace(",", " ").replace(";", " ").split()
        are_many_fractions = len(parts) > 2 and cell.count(".") >= len(parts) - 1
        cell = parts if has_brackets or are_many_fractions else ()
    try:
        return np.asarray(cell, float).ravel()
    except TypeError, ValueError:
        return np.zeros(0)

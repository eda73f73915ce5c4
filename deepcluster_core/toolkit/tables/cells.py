"""Reading a column, of text or of any pandas type, as words, numbers or dates."""

import contextlib
import unicodedata
from collections.abc import Callable

import numpy as np
import pandas as pd

from deepcluster_core.data.labels import as_text

MISSING = {
    "", "na", "n/a", "n.a.", "nan", "nat", "null", "none", "?", "-", "--", "\u2013", "\u2014", ".", "<na>",
    "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "inf", "-inf",
}  # fmt: skip
"""The cells that mean no value, in lower case."""
MOSTLY = 0.9  # the share of a column's filled cells that makes it one of numbers or of dates
EPOCH = pd.Timestamp(0, tz="UTC")


def texts(column: pd.Series) -> np.ndarray:
    """Return each cell as text, which is empty if it is missing."""
    return _by_distinct(column, lambda cells: cells.to_numpy(dtype=object), "")


def numbers(column: pd.Series) -> np.ndarray:
    """Return each cell as a number, or NaN."""
    if pd.api.types.is_timedelta64_dtype(column):
        column = column.dt.total_seconds()
    if isinstance(column.dtype, pd.StringDtype):
        with contextlib.suppress(ValueError):  # ten times as quick, where every cell is a plain number or blank
            column = column.mask(column == "").astype("float64[pyarrow]")
    if pd.api.types.is_numeric_dtype(column):
        values = column.to_numpy(dtype=float, na_value=np.nan)
    else:
        values = _by_distinct(column, _as_numbers, np.nan)
    return np.where(np.isfinite(values), values, np.nan)


def number_matrix(table: pd.DataFrame) -> np.ndarray:
    """Return rows x columns, with each cell as a number, or NaN."""
    return np.column_stack([numbers(table[name]) for name in table])


def days(column: pd.Series) -> np.ndarray:
    """Return each cell as the days since 1970, or NaN."""

    def convert(cells: pd.Series) -> np.ndarray:
        dated = cells.where(cells.str.match(r"\d{4}-\d\d?(-\d|$)"))
        times = pd.to_datetime(dated, format="ISO8601", errors="coerce", utc=True)
        return ((times - EPOCH) / pd.Timedelta(days=1)).to_numpy(float)

    return _by_distinct(column, convert, np.nan)


def levels(column: pd.Series) -> np.ndarray:
    """Return each cell as a category. Case, spacing and a last point do not count, 1.0 is 1, and None counts."""

    def convert(cells: pd.Series) -> np.ndarray:
        plain = cells.str.normalize("NFKC").str.replace(r"\s+", " ", regex=True).str.removesuffix(".")
        return plain.str.replace(r"^(-?\d+)\.0+$", r"\1", regex=True).str.casefold().to_numpy(dtype=object)

    return _by_distinct(column, convert, "", MISSING - {"none"})


def as_date(day: float) -> str:
    """Write a number from `days` as a date."""
    return f"{EPOCH + pd.Timedelta(days=round(day)):%Y-%m-%d}"


def _as_numbers(cells: pd.Series) -> np.ndarray:
    return pd.to_numeric(cells.str.lower().replace({"true": "1", "false": "0"}), errors="coerce").to_numpy(float)


def _by_distinct(
    column: pd.Series, convert: Callable[[pd.Series], np.ndarray], blank: object, missing: set[str] = MISSING
) -> np.ndarray:
    places, distinct = pd.factorize(column)
    if pd.api.types.is_string_dtype(distinct):
        cells = pd.Series(distinct, dtype=str).str.strip().str.normalize("NFC")
    else:
        cells = pd.Series([unicodedata.normalize("NFC", as_text(cell).strip()) for cell in distinct], dtype=str)
    converted = convert(cells.mask(cells.str.lower().isin(missing), ""))
    return np.append(converted, np.array([blank], converted.dtype))[places]  # pandas' own missing value is at -1

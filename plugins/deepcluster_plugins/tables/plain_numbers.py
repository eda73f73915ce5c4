"""Turning columns of text into columns of numbers, where no reading is in doubt. That makes all later steps quick."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from deepcluster_core.toolkit.tables import MISSING

GAPS = pa.array(sorted(MISSING))
MAY_BE_THOUSANDS = r"^[-+]?[1-9]\d{0,2}\.\d{3}$"
LARGEST_EXACT = 2**53


def with_plain_numbers(table: pd.DataFrame, names: Collection[str], points_are_sure: bool) -> pd.DataFrame:
    """Convert those of the named columns that hold only plain numbers and gaps."""
    converted = {name: _numbers(table[name], points_are_sure) for name in table if name in names}
    numbers = {name: values for name, values in converted.items() if values is not None}
    if not numbers:
        return table
    columns = {name: numbers[name] if name in numbers else table[name] for name in table}
    return pd.DataFrame(columns, index=table.index, copy=False)


def _numbers(column: pd.Series, points_are_sure: bool) -> np.ndarray | None:
    if not isinstance(column.dtype, pd.StringDtype):
        return None
    cells = pa.array(column.array)
    values = _cast(cells)
    if values is None and _cast(_without_gaps(cells[:100])) is not None:
        values = _cast(_without_gaps(cells))
    if values is None or np.isnan(values).all():
        return None
    if not points_are_sure and _any(cells, MAY_BE_THOUSANDS):
        return None
    are_whole = not (values[:100] % 1 > 0).any()
    if are_whole and (np.nanmax(np.abs(values)) >= LARGEST_EXACT or _any(cells, r"^0\d")):
        return None  # codes, whose digits matter
    return values


def _cast(cells: Any) -> np.ndarray | None:
    try:
        return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def _without_gaps(cells: Any) -> Any:
    return compute.if_else(compute.is_in(compute.utf8_lower(cells), GAPS), None, cells)


def _any(cells: Any, pattern: str) -> bool:
    return bool(compute.any(compute.match_substring_regex(cells, pattern)).as_py())

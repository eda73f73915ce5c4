"""Whole tables."""

import pandas as pd

from deepcluster_core.data.rows import Rows, form_of
from deepcluster_core.errors import InputError, suggest

MAX_COLUMNS = 10_000


def as_table(x: Rows) -> pd.DataFrame:
    """Return a table. An array's columns are called by their positions."""
    return x if form_of(x) == "table" else pd.DataFrame(x.reshape(len(x), -1)).rename(columns=str)


def check_width(columns: int) -> None:
    """Refuse a table past the limit."""
    if columns > MAX_COLUMNS:
        raise InputError(f"The table has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. Save it as .npy.")


def require_columns(table: pd.DataFrame, names: list[str]) -> None:
    """Refuse new rows that lack one of a run's columns."""
    if absent := [name for name in names if name not in table]:
        listed = ", ".join(f"'{name}'" for name in absent[:10])
        listed += f" and {len(absent) - 10:,} more" if len(absent) > 10 else ""
        spare = [name for name in table.columns[:200] if name not in names]
        hint = suggest(absent[0], spare) if spare else ""
        if all(str(name).isdecimal() for name in table.columns):
            hint = "They have no header. Put a first line with the columns' names above them."
        raise InputError(f"These rows lack the run's column(s) {listed}. {hint}".rstrip())

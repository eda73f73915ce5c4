"""The columns that are not features: labels, ids and side columns."""

import math
from typing import Any

import numpy as np
import pandas as pd

from deepcluster_core import InputError, Layout, as_text, suggest
from deepcluster_core.toolkit.tables import numbers, texts

NO_LABEL = {"", "?", "NA", "N/A", "NaN", "nan", "NULL", "null", "#N/A"}


def roles_of(table: pd.DataFrame, header: bool, roles: dict[str, Any]) -> dict[str, str]:
    """Return the name of the column that each role asks for."""
    return {role: _column(table, header, wanted, role) for role, wanted in roles.items() if wanted is not None}


def roles_for_run(table: pd.DataFrame, header: bool, roles: dict[str, Any], expected: Layout) -> dict[str, str]:
    """Find those of a run's label and id columns that new rows have."""
    if expected.columns and expected.conventions.get("header", True):
        given, name = expected.conventions.get("id", (None, None))
        if roles["id"] != given:
            return roles_of(table, header, {"id": roles["id"]})
        return {"id": name} if name in table else {}
    present = {role: wanted for role, wanted in roles.items() if isinstance(wanted, int) or wanted in table}
    extra = table.shape[1] - math.prod(expected.shape)
    ignored = len(expected.conventions.get("ignored", ()))
    if extra not in {0, len(present), len(present) + ignored}:
        raise InputError(
            f"The run has {math.prod(expected.shape)} unnamed columns, and these rows have {table.shape[1]}. "
            "Name any others with --id and --label."
        )
    return roles_of(table, header, present) if extra else {}


def side_names(table: pd.DataFrame, header: bool, wanted: list[str], roles: dict[str, str]) -> list[str]:
    """Return the names of the columns that are only to describe the clusters."""
    for role, name in roles.items():
        if name in wanted:
            raise InputError(f"'{name}' is the {role} column, so it cannot be a side column too.")
    return list(dict.fromkeys(_column(table, header, name, "ignore") for name in wanted))


def side_columns(table: pd.DataFrame, told: dict[str, Any]) -> dict[str, np.ndarray]:
    """Return each column: as numbers if it holds nothing else, and otherwise as text."""
    table.attrs = told
    side = {}
    for name, column in table.items():
        try:
            values = numbers(column, table)
        except InputError:  # a column that is not used need not be understood
            side[name] = as_labels(column)
            continue
        holds_numbers = np.array_equal(np.isnan(values), texts(column) == "")
        side[name] = values if holds_numbers else as_labels(column)
    return side


def as_ids(column: pd.Series) -> list[str]:
    """Return each cell as the user wrote it."""
    if isinstance(column.dtype, pd.StringDtype):
        return column.fillna("").tolist()
    return ["" if is_gap else as_text(cell) for cell, is_gap in zip(column, column.isna(), strict=True)]


def as_labels(column: pd.Series) -> np.ndarray:
    """Numbers stay numbers, so that they sort as such. Among words, NA may be a class."""
    places, distinct = pd.factorize(np.array(as_ids(column), dtype=object))
    cells = pd.Series(distinct, dtype=str)
    filled = cells[~cells.isin(NO_LABEL)]
    if filled.str.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d+)?").all():
        return filled.astype(float).reindex(cells.index).to_numpy()[places]
    return cells.mask(cells.isin(NO_LABEL - {"NA"}), "").to_numpy(dtype=object)[places]


def _column(table: pd.DataFrame, header: bool, wanted: str | int, role: str) -> str:
    names = list(table.columns)
    if isinstance(wanted, int) and -len(names) <= wanted < len(names):
        if header and str(wanted) in names and names[wanted] != str(wanted):
            raise InputError(
                f"--{role} {wanted} may mean the column '{wanted}' or the one at that position, '{names[wanted]}'. "
                f"Give that name, or for the first: --set 'data.{role}=\"{wanted}\"'"
            )
        return names[wanted]
    if str(wanted) not in names:
        hint = suggest(str(wanted), names[:200]) if header else "The columns are called by their positions, from 0."
        raise InputError(f"--{role} {wanted}: the table has no such column. {hint}")
    return str(wanted)

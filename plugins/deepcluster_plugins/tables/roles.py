"""The columns that are not features: labels, ids and side columns."""

import math
from typing import Any

import numpy as np
import pandas as pd

from deepcluster_core import InputError, Layout, as_text, suggest
from deepcluster_core.toolkit.tables import numbers, respell, texts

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
    if extra not in {0, len(present)}:
        raise InputError(
            f"The run has {math.prod(expected.shape)} unnamed columns, and these rows have {table.shape[1]}. "
            "Name any others with --id and --label."
        )
    return roles_of(table, header, present) if extra else {}


def side_columns(table: pd.DataFrame, names: list[str], told: dict[str, Any], separator: str) -> dict[str, np.ndarray]:
    """Return these columns: as numbers where they hold nothing else, and otherwise as text.

    They are read apart from the features, so that their spelling decides nothing about those.
    """
    for name in names:
        if name not in table:
            raise InputError(f"data.side: the table has no column '{name}'. {suggest(name, table.columns[:200])}")
    spelt, _ = respell(table[list(dict.fromkeys(names))], told, {}, separator)
    side = {}
    for name in names:
        values = numbers(spelt[name])
        holds_numbers = np.array_equal(np.isnan(values), texts(spelt[name]) == "")
        side[name] = values if holds_numbers else as_labels(spelt[name])
    return side


def as_ids(column: pd.Series) -> list[str]:
    """Return each cell as the user wrote it."""
    return ["" if pd.isna(cell) else as_text(cell) for cell in column]


def as_labels(column: pd.Series) -> np.ndarray:
    """Numbers stay numbers, so that they sort as such. Among words, NA may be a class."""
    cells = pd.Series(as_ids(column), dtype=str)
    filled = cells[~cells.isin(NO_LABEL)]
    if filled.str.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d+)?").all():
        return filled.astype(float).reindex(cells.index).to_numpy()
    return cells.mask(cells.isin(NO_LABEL - {"NA"}), "").to_numpy(dtype=object)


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
        hint = suggest(str(wanted), names[:200]) if header else f"The columns have the positions 0 to {len(names) - 1}."
        raise InputError(f"--{role} {wanted}: the table has no such column. {hint}")
    return str(wanted)

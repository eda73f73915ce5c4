"""From a column's cells to its values, before any scaling."""

import logging
from collections.abc import Iterable

import numpy as np
import pandas as pd

from deepcluster_core import InputError
from deepcluster_core.toolkit import tables

from .plan import MANY, Plan

log = logging.getLogger("deepcluster")


def training_values(plan: Plan, column: pd.Series) -> np.ndarray:
    """Return the values, and note whether some filled cells have none."""
    values, strays = _values(plan, plan.spelling, column)
    _check_strays(plan, strays, refuse=len(strays) > np.isfinite(values).sum())
    plan.usual["strays"] = bool(strays)
    return values


def new_values(plan: Plan, column: pd.Series) -> np.ndarray:
    """Return the values, read as the training ones were."""
    values, strays = _values(plan, plan.spelling.for_new_rows(column), column)
    if strays and not plan.usual["strays"]:
        _check_strays(plan, strays, refuse=len(strays) >= max(MANY, np.isfinite(values).sum()))
    return values


def values_of(plan: Plan, column: pd.Series) -> np.ndarray:
    """Return the same, and leave it to `new_values` to speak of cells that have none."""
    return _values(plan, plan.spelling.for_new_rows(column), column)[0]


def declared_levels(plan: Plan) -> list[str]:
    """Return the cells that the user has declared missing, as categories."""
    return tables.levels(pd.Series(plan.missing, dtype=object)).tolist() if plan.missing else []


def _values(plan: Plan, spelling: tables.Spelling, column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Return the values, and the filled cells that have none."""
    if plan.treatment == "ordered":
        ranks = pd.Index(plan.learned["order"], dtype=object).get_indexer(tables.levels(column))
        values = np.where(ranks < 0, np.nan, ranks)
    else:
        values = spelling.values(column)
    gaps = np.isnan(values)
    unread = column[gaps] if column.dtype.kind == "O" and gaps.any() else None
    strays: Iterable[str] = (
        [] if unread is None else tables.texts(unread)[~np.isin(tables.levels(unread), declared_levels(plan))]
    )
    if plan.missing:
        declared = [spelling.read(cell) if isinstance(cell, str) else cell for cell in plan.missing]
        is_declared = np.isin(values, declared) | np.isin(tables.levels(column), declared_levels(plan))
        values = np.where(is_declared, np.nan, values)
    return values, list(filter(None, strays))


def _check_strays(plan: Plan, strays: list[str], refuse: bool) -> None:
    if refuse:
        wanted = "the answers of its order" if plan.treatment == "ordered" else f"{plan.spelling.form}s"
        raise InputError(f"The column '{plan.name}' should hold {wanted}, but has cells such as '{strays[0]}'.")
    if strays:
        log.warning(f"{len(strays):,} cell(s) of '{plan.name}', such as '{strays[0]}', count as missing.")

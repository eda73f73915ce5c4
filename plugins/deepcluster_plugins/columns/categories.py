"""Columns of categories: an indicator for each."""

import logging

import numpy as np
import pandas as pd

from deepcluster_core import InputError
from deepcluster_core.toolkit import tables

from .plan import MANY, Plan
from .values import declared_levels

log = logging.getLogger("deepcluster")

MAX_CATEGORIES = 20_000
MAX_INDICATORS = 50


def fit(plan: Plan, column: pd.Series) -> None:
    """Keep the commonest categories."""
    counts = pd.Series(tables.levels(column)).value_counts().sort_index().sort_values(ascending=False, kind="stable")
    if len(counts) > MAX_CATEGORIES:
        raise InputError(
            f"The column '{plan.name}' has {len(counts):,} categories, and the limit is {MAX_CATEGORIES:,}. "
            f"Leave it out: --ignore '{plan.name}'"
        )
    missing = ["", *declared_levels(plan)]
    if plan.missing is None and "na" in counts and not _holds_abbreviations(column):
        missing.append("na")
    counts = counts.drop(missing, errors="ignore")
    plan.learned = {"levels": counts.index[:MAX_INDICATORS].tolist()}
    plan.usual = {"covered": counts.iloc[:MAX_INDICATORS].sum() / len(column)}
    plan.usual["closed"] = bool(0 < len(counts) <= MAX_INDICATORS and counts.min() > 2)
    notes = [f"{len(counts):,} value(s)"]
    if len(counts) > MAX_INDICATORS:
        notes.append(f"an indicator for the commonest {MAX_INDICATORS}")
    if gaps := len(column) - counts.sum():
        notes.append(f"{gaps:,} missing")
    plan.describe(*notes)


def apply(plan: Plan, column: pd.Series) -> np.ndarray:
    """Return the indicators. A missing or unknown category has none."""
    known = plan.learned["levels"]
    found = pd.Index(known, dtype=object).get_indexer(tables.levels(column))
    if len(found) >= MANY and np.mean(found >= 0) < 0.5 and plan.usual["covered"] > 0.9:
        log.warning(f"Most cells of '{plan.name}' are missing, or are none of its categories, such as '{known[0]}'.")
    return found[:, None] == np.arange(len(known))


def _holds_abbreviations(column: pd.Series) -> bool:
    """Beside EU and APAC, NA is North America."""
    others = [text for text in pd.unique(tables.texts(column)) if text]
    return len(others) > 1 and bool(np.mean([text.isupper() and 2 <= len(text) <= 5 for text in others]) > 0.5)

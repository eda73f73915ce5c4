"""Columns of numbers and of dates."""

import logging
import re

import numpy as np
import pandas as pd

from deepcluster_core import InputError, as_text
from deepcluster_plugins.columns import cells
from deepcluster_plugins.columns.plan import MANY, Plan

log = logging.getLogger("deepcluster")

SKEWED = 2.0
CLIP = 8.0  # standard deviations; further out, one mistyped value would take a cluster
NINES = re.compile(r"-?9{3,}|-99")


def fit(plan: Plan, column: pd.Series, raw: bool, category_weight: float) -> None:
    """Learn a column's scale, unless it is to stay `raw`."""
    values, strays = _values(plan, column)
    _check_strays(plan, strays, refuse=len(strays) > np.isfinite(values).sum())
    codes = [] if raw or plan.treatment == "date" else _codes_for_missing(values)
    gaps = np.isnan(values) | np.isin(values, codes)
    known = np.zeros(1) if gaps.all() else values[~gaps]
    plan.usual = {"strays": bool(strays), "gaps": gaps.mean(), "low": known.min(), "high": known.max()}
    plan.learned = {"codes": codes, "fill": np.median(known), "knee": 0.0, "mean": 0.0, "deviation": 1.0, "clip": 0.0}

    if raw:
        notes = ["kept as it is, like the others of its unit"]
    elif plan.treatment == "number" and len(np.unique(known)) == 2:
        # Two values lie as far apart as two categories, however rare one of them is.
        plan.learned |= {"mean": known.mean(), "deviation": np.ptp(known) / category_weight / 2**0.5, "clip": CLIP}
        notes = ["two values, scaled like a category"]
    else:
        notes, skew = ["standardised"], np.mean(((known - known.mean()) / (known.std() or 1)) ** 3)
        if plan.treatment == "number" and known.min() >= 0 and skew > SKEWED:
            plan.learned["knee"] = np.median(known[known > 0])
            notes.append("long tail compressed")
        bent = _scaled(known, **plan.learned)
        plan.learned |= {"mean": bent.mean(), "deviation": bent.std() or 1.0, "clip": CLIP}
    notes += [f"{as_text(code)} means missing" for code in codes]
    notes += [f"{gaps.sum():,} missing take the median"] if gaps.any() else []
    plan.description = f"{plan.treatment}: {', '.join(notes)}"


def apply(plan: Plan, column: pd.Series) -> np.ndarray:
    """Return the scaled values, and speak up if they are unlike the training ones."""
    (values, strays), usual = _values(plan, column), plan.usual
    known = values[np.isfinite(values) & ~np.isin(values, plan.learned["codes"])]
    if not usual["strays"]:
        _check_strays(plan, strays, refuse=len(strays) >= max(MANY, len(known)))
    low, high = usual["low"], usual["high"]
    if len(values) >= MANY and not len(known) and usual["gaps"] < 0.5:
        log.warning(f"The column '{plan.name}' is empty, so every row takes the training data's median.")
    elif plan.treatment == "number" and len(known) and 0 < high - low < abs(np.median(known) - (low + high) / 2):
        log.warning(
            f"'{plan.name}' lies far outside its training range, {low:.4g} to {high:.4g}. Is the unit the same?"
        )
    return _scaled(values, **plan.learned)


def _values(plan: Plan, column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Return the numbers or the days, and the filled cells that are neither."""
    values = cells.days(column) if plan.treatment == "date" else cells.numbers(column)
    gaps = np.isnan(values)
    return values, [text for text in cells.texts(column[gaps]) if text] if gaps.any() else []


def _check_strays(plan: Plan, strays: list[str], refuse: bool) -> None:
    if refuse:
        raise InputError(
            f"The column '{plan.name}' should hold {plan.treatment}s, but has cells such as '{strays[0]}'."
        )
    if strays:
        log.warning(f"{len(strays):,} cell(s) of '{plan.name}', such as '{strays[0]}', count as missing.")


def _codes_for_missing(values: np.ndarray) -> list[float]:
    """A value such as 9999 marks a gap if it lies far from all others; and -999 does where no other is negative."""
    distinct = np.unique(values[np.isfinite(values)]).tolist()
    nines = [end for end in distinct[:1] + distinct[-1:] if NINES.fullmatch(as_text(end))]
    rest = [value for value in distinct if value not in nines]
    if len(rest) < 2:
        return []
    return [end for end in nines if end < 0 <= rest[0] or max(rest[0] - end, end - rest[-1]) > 2 * (rest[-1] - rest[0])]


def _scaled(
    values: np.ndarray, codes: list[float], fill: float, knee: float, mean: float, deviation: float, clip: float
) -> np.ndarray:
    values = np.where(np.isnan(values) | np.isin(values, codes), fill, values)
    scaled = ((np.arcsinh(values / knee) if knee else values) - mean) / deviation
    return scaled.clip(-clip, clip) if clip else scaled

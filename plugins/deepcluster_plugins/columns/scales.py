"""Columns of numbers and of dates."""

import logging
import re
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from deepcluster_core import InputError, as_text
from deepcluster_core.toolkit import tables

from .plan import MANY, Plan

log = logging.getLogger("deepcluster")

SKEWED = 2.0
CLIP = 8.0  # standard deviations; further out, one mistyped value would take a cluster
NINES = re.compile(r"-?9{3,}|-99")


@dataclass
class Scale:
    """How a column's values become a feature. Saved runs hold these fields, under these names."""

    codes: list[float]
    """The values that mean "missing"."""
    fill: float
    knee: float = 0.0
    """Where the compression of a long tail sets in. 0 is none."""
    mean: float = 0.0
    deviation: float = 1.0
    clip: float = 0.0
    """In deviations. 0 is none."""

    @classmethod
    def read(cls, saved: dict[str, Any]) -> Self:
        """Return the scale that a plan has saved."""
        return cls(saved["codes"], saved["fill"], saved["knee"], saved["mean"], saved["deviation"], saved["clip"])

    def apply(self, values: np.ndarray) -> np.ndarray:
        """Fill, compress, standardise and clip."""
        values = np.where(np.isnan(values) | np.isin(values, self.codes), self.fill, values)
        if self.knee:
            values = np.arcsinh(values / self.knee)
        scaled = (values - self.mean) / self.deviation
        return scaled.clip(-self.clip, self.clip) if self.clip else scaled


def fit(plan: Plan, column: pd.Series, raw: bool, category_weight: float) -> None:
    """Learn a column's scale, unless it is to stay `raw`."""
    values, strays = _values(plan, column)
    _check_strays(plan, strays, refuse=len(strays) > np.isfinite(values).sum())
    is_number = plan.treatment == "number"
    codes = _codes_for_missing(values) if is_number and not raw else []
    gaps = np.isnan(values) | np.isin(values, codes)
    known = np.zeros(1) if gaps.all() else values[~gaps]
    scale = Scale(codes, fill=np.median(known))

    if raw:
        notes = ["kept as it is, like the others of its unit"]
    elif is_number and len(np.unique(known)) == 2:
        # Two values lie as far apart as two categories, however rare one of them is.
        scale.mean, scale.deviation, scale.clip = known.mean(), np.ptp(known) / category_weight / 2**0.5, CLIP
        notes = ["two values, scaled like a category"]
    else:
        notes = ["standardised"]
        if is_number and _has_a_long_tail(known):
            scale.knee = np.median(known[known > 0])
            notes.append("long tail compressed")
        bent = scale.apply(known)
        scale.mean, scale.deviation, scale.clip = bent.mean(), bent.std() or 1.0, CLIP
    notes += [f"{as_text(code)} means missing" for code in codes]
    if gaps.any():
        notes.append(f"{gaps.sum():,} missing take the median")
    plan.usual = {"strays": bool(strays), "gaps": gaps.mean(), "low": known.min(), "high": known.max()}
    plan.learned = asdict(scale)
    plan.description = f"{plan.treatment}: {', '.join(notes)}"


def apply(plan: Plan, column: pd.Series) -> np.ndarray:
    """Return the scaled values, and speak up if they are unlike the training ones."""
    values, strays = _values(plan, column)
    scale, usual = Scale.read(plan.learned), plan.usual
    known = values[np.isfinite(values) & ~np.isin(values, scale.codes)]
    if not usual["strays"]:
        _check_strays(plan, strays, refuse=len(strays) >= max(MANY, len(known)))
    low, high = usual["low"], usual["high"]
    if len(values) >= MANY and not len(known) and usual["gaps"] < 0.5:
        log.warning(f"The column '{plan.name}' is empty, so every row takes the training data's median.")
    elif plan.treatment == "number" and len(known) and 0 < high - low < abs(np.median(known) - (low + high) / 2):
        log.warning(
            f"'{plan.name}' lies far outside its training range, {low:.4g} to {high:.4g}. Is the unit the same?"
        )
    return scale.apply(values)


def _has_a_long_tail(values: np.ndarray) -> bool:
    standardised = (values - values.mean()) / (values.std() or 1)
    return bool(values.min() >= 0 and np.mean(standardised**3) > SKEWED)


def _values(plan: Plan, column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Return the numbers or the days, and the filled cells that are neither."""
    values = tables.days(column) if plan.treatment == "date" else tables.numbers(column)
    gaps = np.isnan(values)
    return values, [text for text in tables.texts(column[gaps]) if text] if gaps.any() else []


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
    low, high = rest[0], rest[-1]
    far = [end for end in nines if max(low - end, end - high) > 2 * (high - low)]
    return [end for end in nines if end in far or end < 0 <= low]

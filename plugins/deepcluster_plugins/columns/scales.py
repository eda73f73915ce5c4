"""Columns of numbers, dates and ordered answers: one feature each."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from deepcluster_core import as_text, in_one_unit
from deepcluster_core.toolkit import WIDE, tables

from .codes import codes_in_dates, codes_in_numbers
from .plan import MANY, Plan
from .spread import compressed, knee_of, limits_of

log = logging.getLogger("deepcluster")

CLIP = 8.0  # standard deviations; a column that is nearly always 0 would reach much further
SCALED = {"number", "date", "ordered"}
PEEKED_ROWS = 1_000
SMALLEST_GROUP, SMALLEST_GROUP_SHARE = 6, 0.004
LARGE_OFFSET = 1_000  # times the spread, from which float32 loses detail


@dataclass
class Scale:
    """How a column's values become a feature. Saved runs hold these fields, under these names."""

    codes: list[float]
    """The values that mean "missing"."""
    knee: float = 0.0
    """Where the compression of a long tail sets in. 0 is none."""
    limits: Sequence[float] | None = None
    """Compressed values beyond these are wild, and are pulled back to them."""
    mean: float = 0.0
    deviation: float = 1.0
    clip: float = 0.0
    """In deviations. 0 is none."""
    fill: float | None = None
    """What a gap becomes in a run of version 0.1.0. Later ones fill it from the row's other cells."""

    @classmethod
    def read(cls, saved: dict[str, Any]) -> Self:
        """Return the scale that a plan has saved."""
        return cls(**{key: saved[key] for key in SCALE_FIELDS if key in saved})

    def known(self, values: np.ndarray) -> np.ndarray:
        """Return the values with NaN for the codes."""
        is_code = (values[:, None] == np.array(self.codes)).any(axis=1)
        return np.where(is_code, np.nan, values)

    def apply(self, known: np.ndarray) -> np.ndarray:
        """Compress, limit and standardise."""
        if self.fill is not None:
            known = np.where(np.isnan(known), self.fill, known)
        bent = compressed(known, self.knee)
        scaled = ((bent.clip(self.limits[0], self.limits[1]) if self.limits else bent) - self.mean) / self.deviation
        return scaled.clip(-self.clip, self.clip) if self.clip else scaled


SCALE_FIELDS = [field.name for field in fields(Scale)]


class _Column:
    """One column while its scale is fitted."""

    def __init__(self, plan: Plan, values: np.ndarray, codes: list[float]) -> None:
        self.plan, self.scale = plan, Scale(codes)
        self.values = self.scale.known(values)
        gaps = np.isnan(self.values)
        self.found_codes = np.unique(values[gaps & ~np.isnan(values)]).tolist() if gaps.any() else []
        self.sorted = np.zeros(1) if gaps.all() else np.sort(self.values[~gaps])
        self.raw_limits = limits_of(self.sorted)
        self.tame = self.sorted[(self.raw_limits[0] <= self.sorted) & (self.sorted <= self.raw_limits[1])]
        plan.usual |= {"gaps": gaps.mean(), "low": self.tame[0], "high": self.tame[-1]}

    def compress(self) -> None:
        """Find the knee, and the limits after it."""
        has_many_values = np.count_nonzero(np.diff(self.tame)) > 1
        if self.plan.treatment == "number" and has_many_values:
            self.scale.knee = knee_of(self.sorted)
        self.scale.limits = limits_of(compressed(self.sorted, self.scale.knee)) if self.scale.knee else self.raw_limits

    def wild(self) -> np.ndarray:
        """Return true for the rows whose cell is beyond the limits."""
        assert self.scale.limits
        bent = compressed(self.values, self.scale.knee)
        return (bent < self.scale.limits[0]) | (bent > self.scale.limits[1])

    def admit(self, rows: np.ndarray) -> None:
        """Widen the limits to take in the bulk of these rows."""
        assert self.scale.limits
        low, high = limits_of(np.sort(compressed(self.values[rows], self.scale.knee)))
        self.scale.limits = min(low, self.scale.limits[0]), max(high, self.scale.limits[1])

    def standardise(self, category_weight: float) -> str:
        """Set the mean and the deviation from the cells that are not wild, and say how."""
        tame = compressed(self.values[~self.wild() & ~np.isnan(self.values)], self.scale.knee)
        tame = tame if len(tame) else np.zeros(1)
        low, high = tame.min(), tame.max()
        self.scale.mean, self.scale.deviation, self.scale.clip = tame.mean(), tame.std() or 1.0, CLIP
        if self.plan.treatment == "number" and low < high and not ((low < tame) & (tame < high)).any():
            # Two values lie as far apart as two categories, however rare one of them is.
            self.scale.deviation = (high - low) / category_weight / 2**0.5
            return "two values, scaled like a category"
        return "standardised, long tail compressed" if self.scale.knee else "standardised"

    def finish(self, how: str) -> None:
        """Write the plan."""
        write = tables.as_date if self.plan.treatment == "date" else as_text
        notes = [" < ".join(self.plan.learned["order"])] if self.plan.treatment == "ordered" else [how]
        notes += [f"{write(code)} means missing" for code in self.found_codes]
        if gaps := np.isnan(self.values).sum():
            notes.append(f"{gaps:,} missing")
        if wild := self.wild().sum():
            notes.append(f"{wild:,} extreme cell(s) capped")
        self.plan.usual["wild"] = wild / len(self.values)
        self.plan.learned |= vars(self.scale)
        self.plan.describe(*notes)


def fit(plans: Sequence[Plan], values: Mapping[str, np.ndarray], category_weight: float) -> float:
    """Learn these columns' scales. Return the size of a typical feature: 1, unless many columns keep their own unit."""
    undeclared = [plan for plan in plans if plan.missing is None]
    codes = codes_in_numbers({plan.name: values[plan.name] for plan in undeclared if plan.treatment == "number"})
    codes |= {plan.name: codes_in_dates(values[plan.name]) for plan in undeclared if plan.treatment == "date"}
    columns = [_Column(plan, values[plan.name], codes.get(plan.name, [])) for plan in plans]
    alike = _in_one_unit([column for column in columns if column.plan.treatment == "number"])
    others = [column for column in columns if column.plan.name not in alike]

    for column in others:
        column.compress()
    unit = _keep_unit(list(alike.values())) if alike else 1.0
    _admit_far_groups(columns)
    for column in alike.values():
        column.plan.learned["own_unit"] = True
        column.finish("kept as it is, like the others of its unit")
    for column in others:
        column.finish(column.standardise(category_weight))
    return unit


def apply(plan: Plan, values: np.ndarray) -> np.ndarray:
    """Return the scaled values, and speak up if they are unlike the training ones."""
    scale = Scale.read(plan.learned)
    known = scale.known(values)
    filled, low, high = known[~np.isnan(known)], plan.usual["low"], plan.usual["high"]
    if len(values) >= MANY and not len(filled) and plan.usual["gaps"] < 0.5:
        log.warning(f"The column '{plan.name}' is empty, so the rows are placed by their other cells.")
    is_far = np.abs(filled - (low + high) / 2) > high - low
    if plan.treatment == "number" and low < high and is_far.sum() > len(filled) / 2:
        log.warning(
            f"'{plan.name}' lies far outside its training range, {low:.4g} to {high:.4g}. Is the unit the same?"
        )
    return scale.apply(known)


def _in_one_unit(columns: list[_Column]) -> dict[str, _Column]:
    """Return the columns that stay as they are, such as pixels or a survey's answers, but not an age beside them."""
    if len(columns) < WIDE:
        return {}
    lows, highs = np.array([(column.tame[0], column.tame[-1]) for column in columns]).T
    step = len(columns[0].values) // PEEKED_ROWS + 1
    some = np.column_stack([column.values[::step] for column in columns])
    medians = np.array([column.tame[len(column.tame) // 2] for column in columns])
    some = np.where(np.isnan(some), medians, some).clip(lows, highs)
    if not in_one_unit(some):
        return {}
    usual_range, usual_low, usual_high = np.quantile(highs - lows, 0.75), np.median(lows), np.median(highs)
    lies_elsewhere = (medians < usual_low) | (medians > usual_high)
    is_apart = highs - lows > np.where(lies_elsewhere, 2, 5) * usual_range
    return {column.plan.name: column for column, apart in zip(columns, is_apart, strict=True) if not apart}


def _keep_unit(columns: list[_Column]) -> float:
    """A cell is wild only if it would be so in most of the columns. Return their typical deviation."""
    lows, highs = np.transpose([column.raw_limits for column in columns])
    low, high = np.quantile(lows, 0.1), np.quantile(highs, 0.9)
    unit = float(np.sqrt(np.mean([column.tame.var() for column in columns])))
    width = np.median(highs - lows)
    is_in_one_place = high - low < 10 * width
    for column, own_low, own_high in zip(columns, lows, highs, strict=True):
        column.scale.limits = (min(low, own_low), max(high, own_high)) if is_in_one_place else (own_low, own_high)
        if abs(own_low) > LARGE_OFFSET * unit:
            column.scale.mean = column.tame.mean()
    return unit


def _admit_far_groups(columns: list[_Column]) -> None:
    """Typos strike one cell at a time. Rows that are far out in the same two columns are a small cluster."""
    if not columns:
        return
    fewest = max(SMALLEST_GROUP, SMALLEST_GROUP_SHARE * len(columns[0].values))
    wild = {column: rows for column in columns if (rows := column.wild()).sum() >= fewest}
    if len(wild) < 2:
        return
    cells = np.column_stack(list(wild.values()))
    cells = cells[cells.sum(axis=1) > 1].astype(np.float32)
    together = cells.T @ cells
    np.fill_diagonal(together, 0)
    for (column, rows), shared in zip(wild.items(), together, strict=True):
        partner = list(wild.values())[shared.argmax()]
        if shared.max() >= max(fewest, rows.sum() / 4):
            column.admit(rows & partner)

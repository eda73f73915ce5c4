"""Telling a value that means "missing", such as 999, from a real one."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from .spread import compressed, core_of, knee_of

NINES = [10.0**digits - 1 for digits in range(2, 10)]
USUAL = [*NINES, 999.9, 9999.9, 99.99, *(-nines for nines in [9.0, *NINES, 999.9])]
ON_A_SCALE = [9.0, 66.0, 77.0, 88.0, 96.0, 97.0, 98.0, 777.0, 888.0, 997.0, 998.0, -1.0, -7.0, -8.0, -77.0, -88.0]
SUSPECTS = np.array([*USUAL, *ON_A_SCALE])
FAR, VERY_FAR = 2, 5  # times the range of the other values
LONGEST_SCALE = 11  # steps, as from 0 to 10
FIRST_DAY, LAST_DAY = -25_566, 47_117  # 2 January 1900 and 1 January 2099


def codes_in_numbers(columns: Mapping[str, np.ndarray]) -> dict[str, list[float]]:
    """Return each column's codes, also those that no training row has. One that is only far needs a second column."""
    sure, likely = {}, {}
    for name, values in columns.items():
        sure[name], likely[name] = _judged(values[~np.isnan(values)])
    columns_with = Counter(code for name in columns for code in likely[name])
    return {name: sorted({*sure[name], *(code for code in likely[name] if columns_with[code] > 1)}) for name in columns}


def codes_in_dates(days: np.ndarray) -> list[float]:
    """Return the dates that stand for "never" or "unknown", such as 9999-12-31, if they lie far from the others."""
    is_suspect = (days < FIRST_DAY) | (days >= LAST_DAY) | (days == 0)
    rest = days[~is_suspect & ~np.isnan(days)]
    if not len(rest):
        return []
    suspects, counts = np.unique(days[is_suspect], return_counts=True)
    suspects = suspects[np.argsort(-counts)[:10]]
    return suspects[_distances(suspects, *core_of(np.sort(rest))) > FAR].tolist()


def _judged(values: np.ndarray) -> tuple[list[float], list[float]]:
    """Return the suspects that are surely codes, and those that are in the column and far from its other values."""
    values = np.sort(values)
    counts = values.searchsorted(SUSPECTS, "right") - values.searchsorted(SUSPECTS)
    rest = values[~np.isin(values, SUSPECTS[counts > 0])] if counts.any() else values
    if not len(rest) or rest[0] == rest[-1]:
        return [], []
    knee = knee_of(rest)
    low, high = core_of(rest)
    distances = _distances(compressed(SUSPECTS, knee), *compressed(np.array([low, high]), knee))
    is_usual = np.arange(len(SUSPECTS)) < len(USUAL)
    is_the_only_negative = (SUSPECTS < 0) & (low >= 0)
    sure = is_usual & ((distances > VERY_FAR) | is_the_only_negative)
    if counts.any():
        steps = np.unique(rest[(low <= rest) & (rest <= high)])
        is_a_scale = 2 < len(steps) <= LONGEST_SCALE and (np.diff(steps) == 1).all() and not knee
        sure |= is_a_scale & (distances >= 0.75) & (counts > 1) & ((SUSPECTS != 9) | (rest[-1] == high))
        is_commoner_than_the_least = counts > max(2, np.sum(rest == rest[0]))
        sure |= is_the_only_negative & is_commoner_than_the_least & (len(steps) > LONGEST_SCALE)
    return SUSPECTS[sure].tolist(), SUSPECTS[is_usual & (counts > 0) & (distances > FAR)].tolist()


def _distances(suspects: np.ndarray, low: float, high: float) -> np.ndarray:
    return np.maximum(low - suspects, suspects - high) / (high - low or 1)

"""Where a column's values lie, in measures that a few wild cells cannot move. The values come sorted."""

import numpy as np

TRIMMED_SHARE, TRIMMED_CELLS = 0.03, 6  # at each end, whichever is more
MARGIN = 0.6  # beyond the core, as a share of its width: 4 deviations, for a normal distribution
TAIL_MARGIN = 2.0
SKEWED = 2.0


def trimmed_count(cells: int) -> int:
    """Return how many cells at one end may be wild."""
    return max(int(TRIMMED_SHARE * cells), min(TRIMMED_CELLS, cells // 10))


def core_of(values: np.ndarray) -> tuple[float, float]:
    """Return the range without the few most extreme cells. Where most are equal, the others are trimmed alone."""
    middle = values[len(values) // 2]
    start, end = values.searchsorted(middle), values.searchsorted(middle, "right")
    if end - start <= len(values) / 2:
        trimmed = trimmed_count(len(values))
        return float(values[trimmed]), float(values[-1 - trimmed])
    others = np.concatenate([values[:start], values[end:]])
    trimmed = trimmed_count(len(others))
    kept = others[trimmed : len(others) - trimmed]
    return float(kept.min(initial=middle)), float(kept.max(initial=middle))


def limits_of(values: np.ndarray, margin: float = MARGIN) -> tuple[float, float]:
    """Return the range beyond which a cell is wild."""
    low, high = core_of(values)
    return low - margin * (high - low), high + margin * (high - low)


def knee_of(values: np.ndarray) -> float:
    """Return where the compression of a long tail sets in, or 0 if there is none. The tail may be on either side."""
    low, high = core_of(values)
    if low < 0 < high and min(-low, high) > 0.1 * max(-low, high):
        return 0.0
    first, last = limits_of(values, TAIL_MARGIN)
    tame = values[values.searchsorted(first) : values.searchsorted(last, "right")]
    side = 1 if high > -low else -1
    offsets = side * (tame - tame.mean())
    squares = offsets * offsets
    if squares @ offsets / len(tame) <= SKEWED * squares.mean() ** 1.5:
        return 0.0
    return float(np.median(np.abs(tame[tame != 0])))


def compressed(values: np.ndarray, knee: float) -> np.ndarray:
    """Return values that are linear below the knee and logarithmic above it."""
    return np.arcsinh(values / knee) if knee else values

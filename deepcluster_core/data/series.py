"""Time series of any lengths, and with gaps, as rows of one shape."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from deepcluster_core.data.rows import check_size
from deepcluster_core.data.spilling import collected
from deepcluster_core.errors import InputError

FEWEST_STEPS = 3
MOST_CHANNELS = 256
SHORT = 16  # steps; so few, with many more channels, are more likely channels themselves


def regular_series(
    series: Sequence[Any] | np.ndarray, shape: tuple[int, ...] | None = None, ids: Sequence[str] | None = None
) -> np.ndarray:
    """Return rows of steps x channels. Each series is an array of steps, or of steps x channels, with NaN for a gap.

    A gap is bridged by a straight line. Series of unequal lengths are stretched to the median one, or to the `shape`
    of a saved run. The NaN at the end of a padded series does not count towards its length.
    """
    if not len(series):
        raise InputError("The data has no series.")
    names = [f"The series '{name}'" for name in ids] if ids else [f"Row {row}" for row in range(len(series))]
    each = [_checked(values, name) for values, name in zip(series, names, strict=True)]
    steps, channels = shape or (int(np.median([len(one) for one in each])), each[0].shape[1])
    _check_shape(steps, channels)
    check_size((len(each), steps, channels), streamed=True)
    for one, name in zip(each, names, strict=True):
        if one.shape[1] != channels:
            others = "those of the run" if shape else "the others"
            raise InputError(f"{name} has {one.shape[1]} channel(s), and {others} have {channels}.")
    return collected((_resampled(one, steps)[None] for one in each), len(each))


def trained_steps(table: Any, conventions: Mapping[str, Any]) -> list[str] | None:
    """Return the columns that were a run's steps, if this wide table has them all."""
    steps = conventions.get("steps")
    return steps if steps and set(steps) <= set(table.columns) else None


def _checked(values: Any, name: str) -> np.ndarray:
    """Return steps x channels, without the padding at the end."""
    series = np.asarray(values)
    if series.dtype.kind not in "biuf" or series.ndim not in {1, 2}:
        raise InputError(f"{name} is not a series: it should hold numbers, as steps or as steps x channels.")
    if np.isinf(series).any():
        raise InputError(f"{name} holds an infinite value. Make it NaN, which is a gap.")
    series = series if series.ndim == 2 else series[:, None]
    filled = np.flatnonzero(~np.isnan(series).all(axis=1))
    if not len(filled):
        raise InputError(f"{name} has no values. Remove it.")
    return series[: filled[-1] + 1]


def _check_shape(steps: int, channels: int) -> None:
    found = f"These series would have {steps} step(s) and {channels} channel(s)"
    if channels > MOST_CHANNELS or (steps < SHORT and channels > 2 * steps):
        raise InputError(f"{found}, so the channels seem to come first. Save numpy.swapaxes(x, 1, 2).")
    if steps < FEWEST_STEPS:
        raise InputError(f"{found}, but a series needs {FEWEST_STEPS} steps.")


def _resampled(series: np.ndarray, steps: int) -> np.ndarray:
    places, result = np.linspace(0, len(series) - 1, steps), np.zeros((steps, series.shape[1]))
    for channel, values in enumerate(series.T):
        known = np.flatnonzero(~np.isnan(values))
        if len(known):
            result[:, channel] = np.interp(places, known, values[known])
    return result

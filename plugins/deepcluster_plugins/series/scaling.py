"""Removing a series' level and size, so that only its shape is left."""

import numpy as np

from deepcluster_core import InputError, Rows, State, Transform
from deepcluster_core.toolkit import fitted_rows


class StandardiseSeries(Transform):
    """Centre each channel of each series, and scale the series to a variance of 1. Rows become steps x channels.

    Channels are first brought to one unit, so within a series a quiet channel stays quieter than a lively one.
    """

    name = "standardise_series"

    def fit(self, x: Rows, labels: np.ndarray | None) -> State:
        """Find each channel's unit."""
        spreads = _centred(fitted_rows(x)).std(axis=(0, 1))
        return {"units": np.where(spreads > 0, spreads, 1)}

    def apply(self, x: Rows, state: State) -> np.ndarray:
        """Return the shapes. A flat series is all 0."""
        series = _centred(x) / state["units"]
        size = series.std(axis=(1, 2), keepdims=True)
        return series / np.where(size > 1e-9, size, np.inf)


def as_series(x: np.ndarray) -> np.ndarray:
    """Return rows x steps x channels."""
    if x.ndim > 3:
        raise InputError(f"Rows of the shape {x.shape[1:]} are not series of steps x channels.")
    return x.reshape(*x.shape[:2], -1)


def _centred(x: np.ndarray) -> np.ndarray:
    """Without its first value, a constant channel is exactly 0, and no rounding error is scaled up."""
    series = as_series(x).astype(np.float64)
    series -= series[:, :1].copy()
    return series - series.mean(axis=1, keepdims=True)

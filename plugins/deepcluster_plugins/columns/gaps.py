"""Filling a row's gaps from the typical rows that resemble it in the cells that it has.

The typical rows are the means of a Gaussian mixture with one diagonal variance, fitted by EM on the known cells.
"""

import numpy as np

from deepcluster_core import State

FITTED_ROWS, FITTED_VALUES = 3_000, 1_000_000
ROWS_PER_TYPE, MOST_TYPES = 12, 60
STEPS = 12
FLOOR = 0.1  # of a feature's variance


def fit(x: np.ndarray) -> State:
    """Find the typical rows. A table without gaps needs them too, since new rows may have some."""
    x = x[: max(100, FITTED_VALUES // x.shape[1])]
    known = ~np.isnan(x)
    counts = known.sum(axis=0).clip(1)
    centre = np.nansum(x, axis=0) / counts
    offsets, known = np.where(known, x - centre, 0), known.astype(float)
    squares = np.square(offsets).sum(axis=0)
    overall = np.maximum(squares / counts, 0.05 * np.mean(squares / counts) + 1e-12)

    types = offsets[: min(MOST_TYPES, len(x) // ROWS_PER_TYPE + 1)]
    variances, shares = overall / 2, np.ones(len(types))
    for _ in range(STEPS):
        chances = _chances(offsets, known, types, variances, shares)
        sums, weights = chances.T @ offsets, chances.T @ known
        types = sums / (weights + 0.1)
        unexplained = squares - np.sum(2 * types * sums - weights * types**2, axis=0)
        variances = unexplained / counts + FLOOR * overall
        shares = chances.sum(axis=0) + 1e-3
    return {"centre": centre, "types": types, "variances": variances, "shares": shares}


def filled(x: np.ndarray, state: State) -> np.ndarray:
    """Put the expected value into each gap."""
    rows = np.flatnonzero(np.isnan(x).any(axis=1))
    if len(rows):
        known = ~np.isnan(x[rows])
        offsets = np.where(known, x[rows] - state["centre"], 0)
        chances = _chances(offsets, known, state["types"], state["variances"], state["shares"])
        x[rows] = np.where(known, x[rows], state["centre"] + chances @ state["types"])
    return x


def _chances(
    offsets: np.ndarray, known: np.ndarray, types: np.ndarray, variances: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """Return each row's posterior over the types, from its known cells."""
    logs = np.log(shares) + offsets @ (types / variances).T - known @ (types**2 / variances).T / 2
    chances = np.exp(logs - logs.max(axis=1, keepdims=True))
    return chances / chances.sum(axis=1, keepdims=True)

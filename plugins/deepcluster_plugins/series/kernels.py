"""Describing a series by how it responds to random filters, after ROCKET (Dempster, Petitjean and Webb, 2020)."""

import numpy as np
from pydantic import Field

from deepcluster_core import Rows, State, Transform, sample

from .scaling import as_series

TAPS = 9
QUANTILES = (0.25, 0.5, 0.75)
RESPONSES_AT_ONCE = 2**18  # so that they stay in the processor's cache
FITTED_STEPS = 100_000


class RandomKernels(Transform):
    """Slide random filters along each series, at several time scales, and sum up how each responds.

    For each filter it keeps the strongest response, and how often the response passes three thresholds.
    None of those depends on when something happens, so a shifted series gets nearly the same features.
    """

    name = "random_kernels"

    kernels: int = Field(default=64, ge=1, le=1_000)
    """Filters for each time scale."""
    scales: int = Field(default=8, ge=1, le=32)
    """Time scales, from 9 steps to the whole series."""

    def fit(self, x: Rows, labels: np.ndarray | None) -> State:
        """Draw the filters, and take the thresholds from their responses to a sample."""
        rng, (_, steps, channels) = np.random.default_rng(0), as_series(x).shape
        some = as_series(sample(x, max(10, FITTED_STEPS // steps), rng))
        dilations = np.geomspace(1, max(1, (steps - 1) / (TAPS - 1)), self.scales).round().astype(int)
        filters = rng.normal(size=(self.scales, self.kernels, TAPS, channels)).astype(np.float32)
        filters -= filters.mean(axis=2, keepdims=True)  # so that they see changes, and not levels
        thresholds = [
            np.quantile(_responses(some, own, dilation), QUANTILES, axis=(0, 2))
            for own, dilation in zip(filters, dilations, strict=True)
        ]
        return {"dilations": dilations, "filters": filters, "thresholds": np.array(thresholds, np.float32)}

    def apply(self, x: Rows, state: State) -> np.ndarray:
        """Return four features for each filter."""
        series = as_series(x)
        size = max(1, RESPONSES_AT_ONCE // (series.shape[1] * self.kernels))
        return np.vstack([_features(series[start : start + size], state) for start in range(0, len(series), size)])


def _features(series: np.ndarray, state: State) -> np.ndarray:
    features = []
    for filters, dilation, thresholds in zip(state["filters"], state["dilations"], state["thresholds"], strict=True):
        responses = _responses(series, filters, dilation)
        features.append(responses.max(axis=2))
        features += [(responses > threshold[:, None]).mean(axis=2, dtype=np.float32) for threshold in thresholds]
    return np.hstack(features)


def _responses(series: np.ndarray, filters: np.ndarray, dilation: int) -> np.ndarray:
    """Return rows x filters x steps. Beyond its ends, a series is taken to be 0."""
    rows, steps, _ = series.shape
    reach = TAPS // 2 * dilation
    padded = np.pad(series.astype(np.float32).transpose(0, 2, 1), [(0, 0), (0, 0), (reach, reach)])
    taps = np.stack([padded[:, :, tap * dilation :][:, :, :steps] for tap in range(TAPS)], axis=1)
    return filters.reshape(len(filters), -1) @ taps.reshape(rows, -1, steps)

"""Scaling, fitted on the training rows."""

from typing import Literal

import numpy as np

from deepcluster_core import State, Tensor, Transform, chunks


class _Linear(Transform):
    def apply(self, x: np.ndarray, state: State) -> np.ndarray:
        """Shift and scale. Where the training rows had no spread, the result is 0."""
        return (x - state["shift"]) / np.where(state["scale"] > 0, state["scale"], np.inf)

    def restore(self, x: np.ndarray, state: State) -> np.ndarray:
        """Return to the data's own units."""
        return x * state["scale"] + state["shift"]

    def as_keras(self, x: Tensor, state: State) -> Tensor:
        """The shift comes first, or a large one would cost precision."""
        from keras.layers import Rescaling

        factor = 1 / np.where(state["scale"] > 0, state["scale"], np.inf)
        return Rescaling(factor.tolist())(Rescaling(1.0, (-state["shift"]).tolist())(x))


class _Scaling(_Linear):
    per: Literal["auto", "feature", "data"] = "auto"
    """One scale per feature, or one for all the data. 'auto' takes 'data' for images, and 'feature' for flat rows."""

    def _axis(self, x: np.ndarray) -> int | None:
        return 0 if self.per == "feature" or (self.per == "auto" and x.ndim == 2) else None


class UnitRange(_Scaling):
    """Scale the training rows to run from 0 to 1. Other rows are clipped to that range."""

    name = "unit_range"

    def fit(self, x: np.ndarray, labels: np.ndarray | None) -> State:
        """Find the range."""
        low, high = (np.asarray(extreme(axis=self._axis(x)), np.float64) for extreme in (x.min, x.max))
        return {"shift": low, "scale": high - low}

    def apply(self, x: np.ndarray, state: State) -> np.ndarray:
        """Shift, scale and clip."""
        return super().apply(x, state).clip(0, 1)

    def as_keras(self, x: Tensor, state: State) -> Tensor:
        """A bounded ReLU clips."""
        from keras.layers import ReLU

        return ReLU(max_value=1.0)(super().as_keras(x, state))


class Standardise(_Scaling):
    """Scale the training rows to a mean of 0 and a variance of 1."""

    name = "standardise"

    def fit(self, x: np.ndarray, labels: np.ndarray | None) -> State:
        """Find the mean and the standard deviation."""
        axis = self._axis(x)
        varies = x.max(axis=axis) > x.min(axis=axis)  # rounding gives a constant a tiny deviation
        mean = x.mean(axis=axis, dtype=np.float64)
        squares = sum(np.square(x[rows] - mean).sum(axis=axis) for rows in chunks(x))
        return {"shift": mean, "scale": np.sqrt(squares * mean.size / x.size) * varies}


class CommonScale(_Linear):
    """Centre each feature, and divide all by one factor, so that their mean variance is 1.

    Distances keep their proportions, whether the rows came as pixels, as embeddings of length 1 or from 'columns'.
    """

    name = "common_scale"

    def fit(self, x: np.ndarray, labels: np.ndarray | None) -> State:
        """Find the means and the factor."""
        each = Standardise(per="feature").fit(x, None)
        return {"shift": each["shift"], "scale": np.sqrt(np.mean(np.square(each["scale"])))}

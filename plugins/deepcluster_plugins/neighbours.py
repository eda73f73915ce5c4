"""The usual neighbour graph, which losses and judges take as an option."""

import math
from collections.abc import Callable
from typing import Literal

import numpy as np
from pydantic import Field, field_validator

from deepcluster_core import Graph, Transform, chunks, collected
from deepcluster_core.toolkit import WIDE, fitted_rows, nearest, unit_length
from deepcluster_plugins.projection import Pca


class Nearest(Graph):
    """Link each row to its nearest, which faiss finds approximately in large data."""

    name = "nearest"

    count: int = Field(default=5, ge=1, le=200)
    """Neighbours per row."""
    among: Literal["rows", "codes"] = "rows"
    """Compare the preprocessed rows, or their codes as the stage finds them."""
    features: list[Transform] = []
    """Compare what these transforms make of them, such as 'edges' for images."""
    components: int = Field(default=50, ge=1, le=4_096)
    """Wider rows are first reduced to this many principal components."""
    whitening: float = Field(default=0.0, ge=0, le=1)
    """Divide each component by its spread to this power, so that fine differences count for more."""
    metric: Literal["cosine", "euclidean", "auto"] = "cosine"
    """'cosine' compares directions from the mean, which suits only wide rows. 'auto' takes it from 32 values on."""

    @field_validator("features")
    @classmethod
    def _need_no_labels(cls, features: list[Transform]) -> list[Transform]:
        if supervised := [transform.name for transform in features if transform.supervised]:
            raise ValueError(f"'{supervised[0]}' needs labels, and a graph gets none.")
        return features

    def neighbours(self, x: np.ndarray, codes: Callable[[], np.ndarray], rng: np.random.Generator) -> np.ndarray:
        """Return the nearest, the nearest first."""

        points = self._points(x if self.among == "rows" else codes())
        _, indices = nearest(points, self.count, rng)
        return indices

    def _points(self, x: np.ndarray) -> np.ndarray:
        """Fit on a sample and apply by chunks, so that only the narrow result is ever whole."""
        some, steps = fitted_rows(x), []
        for transform in *self.features, Pca(components=self.components):
            state = transform.fit(some, None)
            steps.append((transform, state))
            some = np.concatenate([transform.apply(some[rows], state) for rows in chunks(some)])
        spread = some.std(axis=0)
        scale = spread.clip(1e-3 * spread.max() or 1) ** self.whitening

        def reduced(rows: np.ndarray) -> np.ndarray:
            for transform, state in steps:
                rows = transform.apply(rows, state)
            return (rows / scale).astype(np.float32)

        points = collected((reduced(x[rows]) for rows in chunks(x)), len(x))
        if self.metric == "euclidean" or (self.metric == "auto" and math.prod(x.shape[1:]) < WIDE):
            return points
        centre = points.mean(axis=0)
        return collected((unit_length(points[rows] - centre) for rows in chunks(points)), len(x))

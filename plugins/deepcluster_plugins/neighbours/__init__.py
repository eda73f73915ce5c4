"""Neighbour graphs: a kind of component that losses and judges take as an option."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Literal

import numpy as np
from pydantic import Field

from deepcluster_core import Spec, hookimpl
from deepcluster_plugins.projection import Pca, unit_length


class Graph(Spec):
    """Says which rows are alike."""

    kind = "graph"

    @abstractmethod
    def neighbours(self, x: np.ndarray, codes: Callable[[], np.ndarray], rng: np.random.Generator) -> np.ndarray:
        """Return the indices of each row's neighbours, given the rows and a function that encodes them all."""


class Nearest(Graph):
    """Link each row to its nearest, which faiss finds approximately in large data."""

    name = "nearest"

    count: int = Field(default=5, ge=1, le=200)
    """Neighbours per row."""
    among: Literal["rows", "codes"] = "rows"
    """Compare the preprocessed rows, or their codes as the stage finds them."""
    components: int = Field(default=50, ge=1, le=4_096)
    """Wider rows are first reduced to this many principal components."""
    metric: Literal["cosine", "euclidean"] = "cosine"
    """'cosine' compares directions from the mean, which suits images and embeddings but not narrow tables."""

    def neighbours(self, x: np.ndarray, codes: Callable[[], np.ndarray], rng: np.random.Generator) -> np.ndarray:
        """Return the nearest, the nearest first."""
        from deepcluster_plugins.neighbours.search import nearest

        points, pca = x if self.among == "rows" else codes(), Pca(components=self.components)
        points = pca.apply(points, pca.fit(points, None)).astype(np.float32)
        return nearest(
            unit_length(points - points.mean(axis=0)) if self.metric == "cosine" else points, self.count, rng
        )[1]


@hookimpl
def deepcluster_components() -> list[type[Spec]]:
    return [Nearest]

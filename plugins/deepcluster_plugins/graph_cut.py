"""Judging a partition without labels."""

from collections.abc import Callable

import numpy as np
from pydantic import Field

from deepcluster_core import Graph, Judge
from deepcluster_core.toolkit import link_matrix, normalised_cut
from deepcluster_plugins.neighbours import Nearest

JUDGED_ROWS = 10_000


class GraphCut(Judge):
    """The normalised cut: the sum, over the clusters, of the share of their rows' neighbours that lie in another.

    An empty cluster counts as 1.
    """

    name = "graph_cut"

    graph: Graph = Nearest(count=10)
    """Gives the neighbours, in a sample of the rows."""
    tolerance: float = Field(default=1.5, ge=1)
    """A stage has collapsed if it multiplies the cut by more than this. A good one may raise it a little."""

    def costs(
        self, x: np.ndarray, codes: np.ndarray, clusters: int, rng: np.random.Generator
    ) -> Callable[[np.ndarray], float]:
        """Build the graph."""
        judged = np.sort(rng.permutation(len(x))[:JUDGED_ROWS])
        links = link_matrix(self.graph.neighbours(x[judged], lambda: codes[judged], rng)).astype(float)
        return lambda assigned: normalised_cut(links, assigned[judged], clusters)

    def collapsed(self, before: float, after: float) -> bool:
        """A cut near 0 gets some slack, as a few rows can double it."""
        return after > self.tolerance * before + 0.02

"""The initial clusters of a prior.

They decide the result, and likelihood is a poor judge of them: it prefers to halve a long cluster and
to join two that touch. The cut of a neighbour graph sees where the codes thin out.
"""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import Field

from deepcluster_core.interfaces.parts import Prior
from deepcluster_core.toolkit.density import EVENNESS, TOLL, DensityGraph
from deepcluster_core.toolkit.geometry import centre_and_spread
from deepcluster_core.toolkit.partitions import by_kmeans, renumber

START_ROWS = 20_000
"""The most codes on which initial clusters are found."""
PIECES_PER_CLUSTER = (4, 10)
MAX_PIECES = 400
PAUSES = (2, 1.3, 1.1, 1)  # merging stops at these multiples of K to straighten the borders that it judges


class StartedPrior(Prior):
    """A base for a prior whose `fit` begins with `partition`. It brings the options `start` and `tries`."""

    provides = frozenset({"fit"})
    starts_empty = True

    start: Literal["graph", "kmeans"] = "graph"
    """'graph' merges many small groups along the neighbour graph. 'kmeans' is the usual start, and often a bad one."""
    tries: int = Field(default=12, ge=1, le=100)
    """Starts to choose among: by the lowest graph cut, or for 'kmeans' the lowest inertia."""

    def partition(
        self, codes: np.ndarray, clusters: int, rng: np.random.Generator, rows: int = START_ROWS
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return a sample of the codes, and the group of each. Codes with few distinct values may give fewer groups."""
        centre, spread = centre_and_spread(codes)
        sample = codes[rng.permutation(len(codes))[: min(rows, START_ROWS)]]
        method = by_graph if self.start == "graph" else by_kmeans
        return sample, method((sample - centre) / spread, clusters, self.tries, rng)


def by_graph(codes: np.ndarray, clusters: int, tries: int, rng: np.random.Generator) -> np.ndarray:
    """Return the partition with the lowest cost on the codes' `DensityGraph`."""
    distinct, copy_of = np.unique(codes, axis=0, return_inverse=True)  # copies would be each other's only neighbours
    if len(distinct) <= clusters:
        return copy_of.ravel()
    groups = lowest_cut(DensityGraph(distinct, clusters), clusters, tries, rng)
    return groups[copy_of.ravel()]


def lowest_cut(graph: DensityGraph, clusters: int, tries: int, rng: np.random.Generator) -> np.ndarray:
    """Cut the codes into many pieces, merge those along the graph, and keep the best of the tries and their crosses."""
    partitions = [by_kmeans(graph.codes, clusters, 4, rng)]
    for number, pieces_per_cluster in enumerate(np.linspace(*PIECES_PER_CLUSTER, tries)):
        toll = 0 if number % 4 == 3 else TOLL  # some tries spare the small
        partitions += _from_pieces(graph, clusters, round(pieces_per_cluster * clusters), toll, rng)

    best = min(partitions, key=graph.cost)
    for other in partitions:  # each may have one border right that the best has wrong
        overlaid = renumber(best * clusters + other)
        if overlaid.max() < MAX_PIECES:
            crossed = _merged(graph, overlaid, clusters, PAUSES[-1:], TOLL, EVENNESS * graph.cuts(best).sum())
            best = min(best, crossed, key=graph.cost)
    return best


def _from_pieces(
    graph: DensityGraph, clusters: int, wanted: int, toll: float, rng: np.random.Generator
) -> list[np.ndarray]:
    """Make the last merges twice: by the cut alone, and with a preference for even sizes."""
    count = max(clusters, min(wanted, len(graph.codes) // 4, MAX_PIECES))
    pieces = graph.smooth(by_kmeans(graph.codes, count, 1, rng, steps=15), steps=5, keep=clusters)
    groups = _merged(graph, pieces, clusters, PAUSES[:1], toll)
    lowest = _merged(graph, groups, clusters, PAUSES[1:], toll)
    more_even = _merged(graph, groups, clusters, PAUSES[1:], toll, EVENNESS * graph.cuts(lowest).sum())
    return [lowest] if np.array_equal(lowest, more_even) else [lowest, more_even]


def _merged(
    graph: DensityGraph, groups: np.ndarray, clusters: int, pauses: Sequence[float], toll: float, evenness: float = 0.0
) -> np.ndarray:
    for pause in pauses:
        groups = graph.merge(groups, math.ceil(pause * clusters), toll, evenness)
        groups = graph.smooth(groups, steps=15, keep=clusters)
    return groups

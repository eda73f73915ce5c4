"""Partitions of the codes.

The start decides the result, and likelihood is a poor judge of it: it prefers to halve a long cluster and
to join two that touch. The cut of a neighbour graph sees where the codes thin out.
"""

import math
from collections.abc import Sequence

import numpy as np
from sklearn.cluster import KMeans
from threadpoolctl import ThreadpoolController

from deepcluster_plugins.starts.graph import EVENNESS, TOLL, Graph, renumber

NEIGHBOURS = 25
PIECES_PER_CLUSTER = (4, 10)
MAX_PIECES = 400
PAUSES = (2, 1.3, 1.1, 1)  # merging stops at these multiples of K to straighten the borders that it judges

_THREADS = ThreadpoolController()  # finding the libraries takes longer than a small k-means


def graph_for(codes: np.ndarray, clusters: int) -> Graph:
    """Return the graph of distinct codes, with fewer neighbours where clusters are small."""
    return Graph(codes, min(NEIGHBOURS, max(2, len(codes) // (4 * clusters)), len(codes) - 1))


def by_kmeans(codes: np.ndarray, clusters: int, tries: int, rng: np.random.Generator, steps: int = 300) -> np.ndarray:
    """Return the k-means partition with the lowest inertia."""
    with _THREADS.limit(limits=1):  # threads add up in any order, and one seed must give one result
        kmeans = KMeans(clusters, n_init=tries, max_iter=steps, random_state=rng.integers(2**31))
        return renumber(kmeans.fit_predict(codes))


def by_graph(codes: np.ndarray, clusters: int, tries: int, rng: np.random.Generator) -> np.ndarray:
    """Return the partition with the lowest cut of the codes' neighbour graph."""
    codes, copy_of = np.unique(codes, axis=0, return_inverse=True)  # copies would be each other's only neighbours
    if len(codes) <= clusters:
        return copy_of.ravel()
    return lowest_cut(graph_for(codes, clusters), clusters, tries, rng)[copy_of.ravel()]


def lowest_cut(graph: Graph, clusters: int, tries: int, rng: np.random.Generator) -> np.ndarray:
    """Cut the codes into many pieces, merge those along the graph, and keep the best of the tries and their crosses."""
    codes = graph.codes

    def merged(groups: np.ndarray, pauses: Sequence[float], toll: float = TOLL, evenness: float = 0.0) -> np.ndarray:
        for pause in pauses:
            groups = graph.merge(groups, math.ceil(pause * clusters), toll, evenness)
            groups = graph.smooth(groups, steps=15, keep=clusters)
        return groups

    partitions = [by_kmeans(codes, clusters, 4, rng)]
    for index, ratio in enumerate(np.linspace(*PIECES_PER_CLUSTER, tries)):
        count = max(clusters, min(round(ratio * clusters), len(codes) // 4, MAX_PIECES))
        pieces = graph.smooth(by_kmeans(codes, count, 1, rng, steps=15), steps=5, keep=clusters)
        toll = 0 if index % 4 == 3 else TOLL  # some spare the small
        groups = merged(pieces, PAUSES[:1], toll)
        lowest = merged(groups, PAUSES[1:], toll)
        more_even = merged(groups, PAUSES[1:], toll, evenness=EVENNESS * graph.cuts(lowest).sum())
        partitions += [lowest] if np.array_equal(lowest, more_even) else [lowest, more_even]

    best = min(partitions, key=graph.cost)
    for other in partitions:  # each may have one border right that the best has wrong
        if (cells := renumber(best * clusters + other)).max() < MAX_PIECES:
            crossed = merged(cells, PAUSES[-1:], evenness=EVENNESS * graph.cuts(best).sum())
            best = min(best, crossed, key=graph.cost)
    return best

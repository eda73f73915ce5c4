"""Clusters of any shape or size, where the neighbour graph plainly shows them."""

from collections.abc import Callable

import numpy as np

from deepcluster_core.toolkit import DensityGraph, by_kmeans, lowest_cut, means_of, renumber, stand_apart

Cluster = tuple[np.ndarray, np.ndarray]
"""The means of its Gaussians, and their weights."""

ROWS_PER_POINT = 12
APART = 2.5  # spreads between clusters that need no second opinion; the halves of one Gaussian have 1.3
FEW_VALUES = 12
MOST_IN_STEPS = 0.05  # the share of the variance that may lie in columns with few values


def clearer_shapes(
    codes: np.ndarray,
    rivals: Callable[[np.ndarray], list[np.ndarray]],
    clusters: int,
    share: float,
    tries: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray] | None:
    """Return the distinct codes and their graph's partition, if that cuts less than this share of any rival's cut."""
    if not (share and clusters > 1 and _continuous(codes)):
        return None
    distinct = np.unique(codes, axis=0)  # copies would be each other's only neighbours
    if len(distinct) <= clusters:
        return None
    partitions = [renumber(groups) for groups in rivals(distinct)]
    if partitions[0].max() + 1 == clusters and stand_apart(distinct, partitions[0], APART).all():
        return None
    graph = DensityGraph(distinct, clusters)
    to_beat = share * min(graph.cuts(groups).sum() for groups in partitions)
    groups = lowest_cut(graph, clusters, tries, rng)
    return (distinct, groups) if graph.cuts(groups).sum() < to_beat else None


def traced(
    codes: np.ndarray, groups: np.ndarray, places: int, rng: np.random.Generator
) -> tuple[np.ndarray, list[Cluster]]:
    """Return a whitening matrix, and for each group up to `places` round Gaussians that follow its shape."""
    clusters, squares = [], 0.0
    for rows in (codes[groups == group] for group in range(groups.max() + 1)):
        pieces = by_kmeans(rows, min(places, len(rows) // ROWS_PER_POINT + 1), 1, rng)
        means = means_of(rows, pieces)
        clusters.append((means, np.bincount(pieces) / len(codes)))
        squares += np.square(rows - means[pieces]).sum()
    # The floor keeps the whitened points small enough for float32.
    return np.eye(codes.shape[1]) / np.sqrt(squares / codes.size + 1e-4), clusters


def _continuous(codes: np.ndarray) -> bool:
    """A category, or a number with few values, breaks the graph into pieces that say nothing about clusters."""
    stepped = np.array([len(np.unique(column)) <= FEW_VALUES for column in codes.T])
    return bool(codes[:, stepped].var(axis=0).sum() <= MOST_IN_STEPS * codes.var(axis=0).sum())

"""The two models of the adaptive prior, and the choice between them."""

import logging
import warnings
from typing import TYPE_CHECKING

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from deepcluster_core.toolkit import DensityGraph, by_kmeans, lowest_cut, means_of, renumber

if TYPE_CHECKING:
    from .prior import Adaptive

log = logging.getLogger("deepcluster")

Cluster = tuple[np.ndarray, np.ndarray]
"""The means of its Gaussians, and their weights."""

ROWS_PER_POINT = 12
GRAPH_TRIES = 12
FEW_VALUES = 12
MOST_IN_STEPS = 0.05  # the share of the variance that may lie in columns with few values


def choose(
    spec: "Adaptive", codes: np.ndarray, clusters: int, places: int, rng: np.random.Generator
) -> tuple[np.ndarray, list[Cluster]]:
    """Return a whitening matrix, and the clusters."""
    groups = by_kmeans(codes, clusters, spec.tries, rng)
    mixture = _gaussians(codes, groups, spec.floor)
    if spec.shapes and clusters > 1 and _continuous(codes):
        distinct = np.unique(codes, axis=0)  # copies would be each other's only neighbours
        shapes = _clearer_shapes(distinct, mixture, clusters, spec.shapes, rng)
        if shapes is not None:
            log.info("The clusters follow the neighbour graph, which separates the rows far better than Gaussians do.")
            return _traced(distinct, shapes, places, rng)
    log.info("The clusters are those of k-means, refined as Gaussians of one shape.")
    one_point_each = zip(mixture.means_[:, None], mixture.weights_[:, None], strict=True)
    return mixture.precisions_cholesky_, list(one_point_each)


def _clearer_shapes(
    codes: np.ndarray, mixture: GaussianMixture, clusters: int, share: float, rng: np.random.Generator
) -> np.ndarray | None:
    """Return the graph's partition if it cuts less than this share of what the mixture cuts."""
    if len(codes) <= clusters:
        return None
    graph = DensityGraph(codes, clusters)
    groups = lowest_cut(graph, clusters, GRAPH_TRIES, rng)
    mixture_cut = graph.cuts(renumber(mixture.predict(codes))).sum()
    return groups if graph.cuts(groups).sum() < share * mixture_cut else None


def _gaussians(codes: np.ndarray, groups: np.ndarray, floor: float) -> GaussianMixture:
    means, shares = means_of(codes, groups), np.bincount(groups) / len(groups)
    offsets = codes - means[groups]
    precision = np.linalg.inv(offsets.T @ offsets / len(codes) + floor * np.eye(codes.shape[1]))
    start = {"means_init": means, "weights_init": shares, "precisions_init": (precision + precision.T) / 2}
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return GaussianMixture(len(means), covariance_type="tied", reg_covar=floor, max_iter=50, **start).fit(codes)


def _continuous(codes: np.ndarray) -> bool:
    """A category, or a number with few values, breaks the graph into pieces that say nothing about clusters."""
    stepped = np.array([len(np.unique(column)) <= FEW_VALUES for column in codes.T])
    return bool(codes[:, stepped].var(axis=0).sum() <= MOST_IN_STEPS * codes.var(axis=0).sum())


def _traced(
    codes: np.ndarray, groups: np.ndarray, places: int, rng: np.random.Generator
) -> tuple[np.ndarray, list[Cluster]]:
    clusters, squares = [], 0.0
    for rows in (codes[groups == group] for group in range(groups.max() + 1)):
        pieces = by_kmeans(rows, min(places, len(rows) // ROWS_PER_POINT + 1), 1, rng)
        means = means_of(rows, pieces)
        clusters.append((means, np.bincount(pieces) / len(codes)))
        squares += np.square(rows - means[pieces]).sum()
    # The floor keeps the whitened points small enough for float32.
    return np.eye(codes.shape[1]) / np.sqrt(squares / codes.size + 1e-4), clusters

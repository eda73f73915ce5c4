"""The two models of the adaptive prior, and the choice between them."""

import logging
import warnings
from typing import TYPE_CHECKING

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from deepcluster_plugins.starts.graph import means_of, renumber
from deepcluster_plugins.starts.partitions import by_kmeans, graph_for, lowest_cut

if TYPE_CHECKING:
    from deepcluster_plugins.adaptive import Adaptive

log = logging.getLogger("deepcluster")

Cluster = tuple[np.ndarray, np.ndarray]
"""The means of its Gaussians, and their weights."""

MAX_POINTS = 600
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
    if spec.shapes and clusters > 1 and _continuous(codes) and len(distinct := np.unique(codes, axis=0)) > clusters:
        graph = graph_for(distinct, clusters)
        traced = lowest_cut(graph, clusters, GRAPH_TRIES, rng)
        if graph.cuts(traced).sum() < spec.shapes * graph.cuts(renumber(mixture.predict(distinct))).sum():
            log.info("The clusters follow the neighbour graph, which separates the rows far better than Gaussians do.")
            return _traced(distinct, traced, places, rng)
    log.info("The clusters are those of k-means, refined as Gaussians of one shape.")
    return mixture.precisions_cholesky_, list(zip(mixture.means_[:, None], mixture.weights_[:, None], strict=True))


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
        clusters.append((means := means_of(rows, pieces), np.bincount(pieces) / len(codes)))
        squares += np.square(rows - means[pieces]).sum()
    # The floor keeps the whitened points small enough for float32.
    return np.eye(codes.shape[1]) / np.sqrt(squares / codes.size + 1e-4), clusters

"""The two models of the adaptive prior, and the choice between them."""

import logging
import warnings
from typing import TYPE_CHECKING

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from deepcluster_core.toolkit import by_kmeans, by_ward, means_of, renumber, squared_distances

from .shapes import Cluster, clearer_shapes, traced

if TYPE_CHECKING:
    from .prior import Adaptive

log = logging.getLogger("deepcluster")

GRAPH_TRIES = 12
MANY = 20  # clusters
WARD_ROWS, LLOYD_STEPS = 8_000, 10


def choose(
    spec: "Adaptive", codes: np.ndarray, clusters: int, places: int, rng: np.random.Generator
) -> tuple[np.ndarray, list[Cluster]]:
    """Return a whitening matrix, and the clusters."""
    groups = by_kmeans(codes, clusters, spec.tries, rng)
    if clusters >= MANY:
        groups = min(
            groups, _from_ward(codes, clusters), key=lambda own: np.square(codes - means_of(codes, own)[own]).sum()
        )
    mixture = _gaussians(codes, groups, spec.floor)
    if len(np.unique(mixture.predict(codes))) <= groups.max():  # beside far clusters, the floor blurs near ones
        within = np.mean(np.square(codes - means_of(codes, groups)[groups]))
        mixture = _gaussians(codes, groups, spec.floor * within + 1e-6)
    if shapes := clearer_shapes(codes, lambda rows: [mixture.predict(rows)], clusters, spec.shapes, GRAPH_TRIES, rng):
        log.info("The clusters follow the neighbour graph, which separates the rows far better than Gaussians do.")
        return traced(*shapes, places, rng)
    log.info("The clusters are those of k-means, refined as Gaussians of one shape.")
    one_point_each = zip(mixture.means_[:, None], mixture.weights_[:, None], strict=True)
    return mixture.precisions_cholesky_, list(one_point_each)


def _from_ward(codes: np.ndarray, clusters: int) -> np.ndarray:
    """With many clusters, random starts leave some merged and others halved. Ward's method seldom does."""
    some = codes[:WARD_ROWS]
    groups = by_ward(some, clusters)
    for _ in range(LLOYD_STEPS):
        groups, some = renumber(squared_distances(codes, means_of(some, groups)).argmin(axis=1)), codes
    return groups


def _gaussians(codes: np.ndarray, groups: np.ndarray, floor: float) -> GaussianMixture:
    means, shares = means_of(codes, groups), np.bincount(groups) / len(groups)
    offsets = codes - means[groups]
    precision = np.linalg.inv(offsets.T @ offsets / len(codes) + floor * np.eye(codes.shape[1]))
    start = {"means_init": means, "weights_init": shares, "precisions_init": (precision + precision.T) / 2}
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return GaussianMixture(len(means), covariance_type="tied", reg_covar=floor, max_iter=50, **start).fit(codes)

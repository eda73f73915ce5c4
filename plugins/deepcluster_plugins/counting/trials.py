"""Trying numbers of clusters on a sample of the rows, and on random rows that have no clusters."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import pairwise_distances

from deepcluster_core import sample
from deepcluster_core.toolkit import (
    Ties,
    by_kmeans,
    indicator,
    link_matrix,
    links_between,
    nearest,
    renumber,
    step_blurs,
)
from deepcluster_plugins.projection import Pca

JUDGED_COLUMNS = 100
NEIGHBOURS = 15
RESOLUTION = 0.5
HANDFUL = 5


@dataclass(frozen=True)
class Trial:
    """How k-means fares with one number of clusters."""

    clusters: int
    modularity: float
    silhouette: float
    lead: float
    """The silhouette, less that of the random rows."""
    cut: float
    """The share of the links between neighbours that the clusters cut."""
    random_cut: float
    sizes: np.ndarray
    """As shares of the rows."""

    @property
    def score(self) -> float:
        """Modularity alone cuts up a large cluster, and the silhouette alone merges near ones."""
        return self.modularity + self.silhouette - self.relative_cut / 4

    @property
    def relative_cut(self) -> float:
        """It is near 0 where the clusters part in empty space, and near 1 where they are no better than by chance."""
        return (self.cut + 0.01) / (self.random_cut + 0.01)


class _Rows:
    """Rows with their distances and their neighbour graph."""

    def __init__(self, x: np.ndarray) -> None:
        self.x, self.distances = x, pairwise_distances(x)
        _, near = nearest(x, int(np.clip(len(x) // 10, 2, NEIGHBOURS)), np.random.default_rng(0))
        self.links = link_matrix(near) + link_matrix(near).T

    def measured(self, groups: np.ndarray) -> tuple[float, float, float]:
        """Return the cut, the modularity and the silhouette."""
        ties = Ties.of(links_between(self.links, groups))
        kept, volumes = ties.inner.sum() / ties.volume.sum(), ties.volume / ties.volume.sum()
        return 1 - kept, kept - RESOLUTION * np.square(volumes).sum(), silhouette(self.distances, groups)


class Trials:
    """The sample and the random rows are the same whatever the run's seed, and so is the verdict."""

    def __init__(self, x: np.ndarray, rows: int) -> None:
        rng = np.random.default_rng(0)
        x = sample(x, rows, rng).astype(np.float64)
        pca = Pca(components=JUDGED_COLUMNS)
        x = pca.apply(x, pca.fit(x, None))
        # Without the blur, each combination of a few categories would pass for a cluster.
        x = _without_copies(x - x.mean(axis=0) + step_blurs(x) * rng.normal(size=x.shape))
        spreads = np.linalg.svd(x, compute_uv=False) / np.sqrt(len(x))
        self.real = _Rows(x.astype(np.float32))
        self.random = _Rows((rng.normal(size=(len(x), len(spreads))) * spreads).astype(np.float32))
        self.rows = len(x)

    def of(self, clusters: int) -> Trial:
        """Cut both sets of rows into this many clusters."""
        rng = np.random.default_rng(clusters)
        groups = by_kmeans(self.real.x, clusters, 4 if clusters < 30 else 2, rng)
        return self._trial(groups, clusters)

    def islands(self) -> Trial | None:
        """Return the parts of the neighbour graph that no link joins, if there are several of some size."""
        _, parts = connected_components(self.real.links > 1, directed=False)  # each end is near to the other
        is_large = np.bincount(parts)[parts] > 2 * NEIGHBOURS
        if is_large.mean() < 0.97 or len(np.unique(parts[is_large])) < 2:
            return None
        nearest_large = np.flatnonzero(is_large)[self.real.distances[:, is_large].argmin(axis=1)]
        groups = renumber(parts[nearest_large])
        return self._trial(groups, int(groups.max()) + 1)

    def _trial(self, groups: np.ndarray, clusters: int) -> Trial:
        cut, modularity, own = self.real.measured(groups)
        random_groups = by_kmeans(self.random.x, clusters, 1, np.random.default_rng(0), steps=20)
        random_cut, _, by_chance = self.random.measured(random_groups)
        return Trial(clusters, modularity, own, own - by_chance, cut, random_cut, np.bincount(groups) / self.rows)


def silhouette(distances: np.ndarray, groups: np.ndarray) -> float:
    """Return the mean silhouette. From a matrix of distances, this is several times as quick as scikit-learn's."""
    sizes, rows = np.bincount(groups), np.arange(len(groups))
    if len(sizes) < 2:
        return 0.0
    sums = indicator(groups).T @ distances
    within = sums[groups, rows] / (sizes[groups] - 1).clip(1)
    sums[groups, rows] = np.inf
    nearest_other = (sums / sizes[:, None]).min(axis=0)
    each = (nearest_other - within) / np.maximum(within, nearest_other).clip(1e-30)
    return float(np.mean(each * (sizes[groups] > 1)))


def _without_copies(x: np.ndarray) -> np.ndarray:
    """Where most rows are copies, the neighbours of each would be its own copies."""
    distinct = np.unique(x, axis=0)
    return distinct if HANDFUL < len(distinct) < len(x) / 2 else x

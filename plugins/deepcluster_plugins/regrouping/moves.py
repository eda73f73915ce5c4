"""Finding the groups of rows that have more links to another cluster than to the rest of their own."""

import numpy as np
from scipy import sparse

from deepcluster_plugins.starts.graph import indicator
from deepcluster_plugins.starts.partitions import by_kmeans

PASSES, PIECES, ROWS_PER_PIECE = 3, 16, 20
SIGNALS, DIFFUSION_STEPS, SMOOTHING_STEPS = 24, 30, 3


def regrouped(assigned: np.ndarray, near: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Cut each cluster into pieces, straighten their borders, and return the clusters after the pieces have moved."""
    ends = np.repeat(np.arange(len(near)), near.shape[1]), near.ravel()
    links = sparse.csr_array((np.ones(near.size, np.float32), ends), shape=(len(near), len(near)))
    links = links + links.T
    walk = sparse.csr_array(sparse.diags_array(1 / links.sum(axis=1)) @ links)
    for _ in range(PASSES):
        # Noise that spreads along the graph soon has one value throughout each tight group.
        places = _spread(walk, rng.standard_normal((len(near), SIGNALS), np.float32), DIFFUSION_STEPS)
        cut = assigned * PIECES
        for members in (assigned == cluster for cluster in np.unique(assigned)):
            cut[members] += by_kmeans(places[members], min(PIECES, members.sum() // ROWS_PER_PIECE + 1), 1, rng, 10)
        names, pieces = np.unique(_spread(walk, indicator(cut), SMOOTHING_STEPS).argmax(axis=1), return_inverse=True)
        between, homes = sparse.csr_array(indicator(pieces).T @ links @ indicator(pieces)), names // PIECES
        for cluster in np.unique(homes):
            _move_a_group(between, homes, cluster)
        assigned = homes[pieces]
    return assigned


def _spread(walk: sparse.csr_array, values: np.ndarray | sparse.csr_array, steps: int) -> np.ndarray:
    for _ in range(steps):
        values = walk @ values
    return values


def _move_a_group(links: sparse.csr_array, homes: np.ndarray, cluster: int) -> None:
    """Change the homes of that group of the cluster's pieces whose move lowers the normalised cut most, if any does.

    The move has to save links too: the normalised cut alone would feed small clusters, and the links alone drain them.
    """
    own, members = np.flatnonzero(homes == cluster), indicator(homes)
    among = members.T @ links @ members
    inner, volume = among.diagonal(), among.sum(axis=1).clip(1)
    inside, to_clusters = links[own][:, own].toarray(), (links[own] @ members).toarray()
    groups = _nested_groups(inside, to_clusters.sum(axis=1))
    groups = groups[2 * groups @ to_clusters.sum(axis=1) < volume[cluster]]
    outward, within = groups @ to_clusters, np.sum(groups @ inside * groups, axis=1, keepdims=True)
    size, to_home = outward.sum(axis=1, keepdims=True), outward[:, [cluster]]
    left = (inner[cluster] - 2 * to_home + within) / (volume[cluster] - size) - inner[cluster] / volume[cluster]
    joined = (inner + 2 * outward + within) / (volume + size) - inner / volume
    gain = (left + joined) * (outward > to_home - within) * (np.arange(len(volume)) != cluster)
    if gain.max(initial=0) > 0:
        group, target = np.unravel_index(gain.argmax(), gain.shape)
        homes[own[groups[group] > 0]] = target


def _nested_groups(links: np.ndarray, volumes: np.ndarray) -> np.ndarray:
    """Join the most densely linked groups of pieces again and again. Return a row of 0 and 1 for every group seen."""
    seen = current = np.eye(len(links))
    while len(current) > 2:
        density = current @ links @ current.T / np.outer(current @ volumes, current @ volumes)
        np.fill_diagonal(density, -1)
        pair = list(np.unravel_index(density.argmax(), density.shape))
        joined = current[pair].sum(axis=0)
        seen, current = np.vstack([seen, joined]), np.vstack([np.delete(current, pair, axis=0), joined])
    return seen

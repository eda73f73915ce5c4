"""Finding the groups of rows that have more links to another cluster than to the rest of their own."""

import numpy as np
from scipy import sparse

from deepcluster_core.toolkit import Ties, by_kmeans, indicator, link_matrix, links_between

PASSES, PIECES, ROWS_PER_PIECE = 3, 16, 20
SIGNALS, DIFFUSION_STEPS, SMOOTHING_STEPS = 24, 30, 3


def regrouped(assigned: np.ndarray, near: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Cut each cluster into pieces, straighten their borders, and return the clusters after the pieces have moved."""
    links = link_matrix(near)
    links = links + links.T
    walk = sparse.csr_array(sparse.diags_array(1 / links.sum(axis=1)) @ links)
    for _ in range(PASSES):
        pieces, homes = _pieces(assigned, walk, rng)
        between = sparse.csr_array(links_between(links, pieces))
        for cluster in np.unique(homes):
            _move_a_group(between, homes, cluster)
        assigned = homes[pieces]
    return assigned


def _pieces(assigned: np.ndarray, walk: sparse.csr_array, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's piece, and each piece's cluster."""
    # Noise that spreads along the graph soon has one value throughout each tight group.
    noise = rng.standard_normal((len(assigned), SIGNALS), np.float32)
    places = _spread(walk, noise, DIFFUSION_STEPS)
    numbers = assigned * PIECES
    for cluster in np.unique(assigned):
        members = assigned == cluster
        count = min(PIECES, members.sum() // ROWS_PER_PIECE + 1)
        numbers[members] += by_kmeans(places[members], count, 1, rng, steps=10)
    straightened = _spread(walk, indicator(numbers), SMOOTHING_STEPS).argmax(axis=1)
    surviving, pieces = np.unique(straightened, return_inverse=True)
    return pieces, surviving // PIECES


def _spread(walk: sparse.csr_array, values: np.ndarray | sparse.csr_array, steps: int) -> np.ndarray:
    for _ in range(steps):
        values = walk @ values
    return values


def _move_a_group(links: sparse.csr_array, homes: np.ndarray, cluster: int) -> None:
    """Change the homes of that group of the cluster's pieces whose move lowers the normalised cut most, if any does.

    The move has to save links too: the normalised cut alone would feed small clusters, and the links alone drain them.
    """
    own = np.flatnonzero(homes == cluster)
    clusters = Ties.of(links_between(links, homes))
    home = clusters[cluster]
    inside = links[own][:, own].toarray()
    to_clusters = (links[own] @ indicator(homes)).toarray()
    volumes = to_clusters.sum(axis=1)

    groups = _nested_groups(inside, volumes)
    groups = groups[2 * groups @ volumes < home.volume]
    outward = groups @ to_clusters
    moving = Ties(np.sum(groups @ inside * groups, axis=1), outward.sum(axis=1))[:, None]
    to_the_rest = outward[:, [cluster]] - moving.inner

    gain_at_home = home.without(moving, to_the_rest).kept - home.kept
    gain_there = clusters.joined(moving, outward).kept - clusters.kept
    gain = np.where(outward > to_the_rest, gain_at_home + gain_there, 0)
    gain[:, cluster] = 0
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

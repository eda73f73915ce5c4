"""The partition from which a mixture starts.

The start decides the result, and likelihood is a poor judge of it: it prefers to halve a long cluster and
to join two that touch. The cut of a neighbour graph sees where the codes thin out.
"""

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.neighbors import kneighbors_graph
from threadpoolctl import threadpool_limits

MAX_ROWS = 20_000
NEIGHBOURS = 20
GROUPS_PER_CLUSTER = (4, 10)
MAX_GROUPS = 1_200


def by_kmeans(codes: np.ndarray, clusters: int, tries: int, rng: np.random.Generator, steps: int = 300) -> np.ndarray:
    """Return the k-means partition with the lowest inertia."""
    with threadpool_limits(1):  # threads add up in any order, and one seed must give one result
        return KMeans(clusters, n_init=tries, max_iter=steps, random_state=rng.integers(2**31)).fit_predict(codes)


def by_graph(codes: np.ndarray, clusters: int, tries: int, rng: np.random.Generator) -> np.ndarray:
    """Cut the codes into many groups, merge those along the graph, and keep the try with the lowest cut."""
    codes, copy_of = np.unique(codes, axis=0, return_inverse=True)  # copies would be each other's only neighbours
    if len(codes) <= clusters:
        return copy_of.ravel()
    graph = neighbour_graph(codes, min(NEIGHBOURS, max(2, len(codes) // (4 * clusters)), len(codes) - 1))
    partitions = []
    for ratio in np.linspace(*GROUPS_PER_CLUSTER, tries):
        count = max(clusters, min(round(ratio * clusters), len(codes) // 4, MAX_GROUPS))
        groups = _smooth(graph, by_kmeans(codes, count, 1, rng, steps=15), steps=5, keep=clusters)
        partitions.append(_smooth(graph, merge(graph, groups, clusters), steps=15, keep=clusters))
    return min(partitions, key=lambda groups: normalised_cut(graph, groups))[copy_of.ravel()]


def neighbour_graph(codes: np.ndarray, neighbours: int) -> sparse.csr_array:
    """Join each code to its nearest, weighted by the squared number of neighbours that the two share.

    An edge inside a cluster, even a thin one, has many shared neighbours; a bridge between two has few.
    """
    near = sparse.csr_array(kneighbors_graph(codes, neighbours))
    around = near + sparse.eye_array(len(codes))
    return sparse.csr_array((near + near.T).multiply((around @ around.T).power(2)))


def normalised_cut(graph: sparse.csr_array, groups: np.ndarray) -> float:
    """Sum, over the groups, the share of a group's edge weight that leaves it."""
    links = _links(graph, groups)
    return float(np.sum(1 - links.diagonal() / links.sum(axis=1)))


def merge(graph: sparse.csr_array, groups: np.ndarray, clusters: int) -> np.ndarray:
    """Join the two groups whose union lowers the normalised cut most, until `clusters` remain."""
    links, groups = _links(graph, groups), _renumber(groups)
    while len(links) > clusters:
        volume, inner = links.sum(axis=1), links.diagonal()
        kept = inner / volume
        gain = (inner[:, None] + inner + 2 * links) / (volume[:, None] + volume) - kept[:, None] - kept
        np.fill_diagonal(gain, -np.inf)
        first, second = sorted(np.unravel_index(gain.argmax(), gain.shape))
        links[first] += links[second]
        links[:, first] += links[:, second]
        links = np.delete(np.delete(links, second, axis=0), second, axis=1)
        groups = np.where(groups == second, first, groups - (groups > second))
    return groups


def _smooth(graph: sparse.csr_array, groups: np.ndarray, steps: int, keep: int) -> np.ndarray:
    """Move each code to the group where a short random walk from it most likely ends, if `keep` groups survive."""
    walk = sparse.csr_array(graph / graph.sum(axis=1)[:, None], dtype=np.float32)
    membership = _indicator(groups).toarray()
    for _ in range(steps):
        membership = walk @ membership
    smoothed = _renumber(membership.argmax(axis=1))
    return smoothed if smoothed.max() + 1 >= keep else groups


def _links(graph: sparse.csr_array, groups: np.ndarray) -> np.ndarray:
    indicator = _indicator(groups)
    return (indicator.T @ graph @ indicator).toarray()


def _indicator(groups: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(groups), np.float32), (np.arange(len(groups)), _renumber(groups))))


def _renumber(groups: np.ndarray) -> np.ndarray:
    return np.unique(groups, return_inverse=True)[1]

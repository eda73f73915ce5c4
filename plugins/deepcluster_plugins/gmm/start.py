"""The partition from which a mixture starts.

The start decides the result, and likelihood is a poor judge of it: it prefers to halve a long cluster and
to join two that touch. The cut of a neighbour graph sees where the codes thin out.
"""

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

MAX_ROWS = 20_000
NEIGHBOURS = 25
GROUPS_PER_CLUSTER = (4, 10)
MAX_GROUPS = 1_200
TOLL = 2.0  # a group of n rows costs TOLL / n, or else any stray handful would be a cluster for free
APART_SPREADS, APART_ROWS = 3.5, 5  # the halves of one Gaussian are 1.3 spreads apart, and of a uniform bar 1.7


def by_kmeans(codes: np.ndarray, clusters: int, tries: int, rng: np.random.Generator, steps: int = 300) -> np.ndarray:
    """Return the k-means partition with the lowest inertia."""
    with threadpool_limits(1):  # threads add up in any order, and one seed must give one result
        kmeans = KMeans(clusters, n_init=tries, max_iter=steps, random_state=rng.integers(2**31))
        return _renumber(kmeans.fit_predict(codes))


def by_graph(codes: np.ndarray, clusters: int, tries: int, rng: np.random.Generator) -> np.ndarray:
    """Cut the codes into many groups, merge those along the graph, and keep the try that costs least."""
    codes, copy_of = np.unique(codes, axis=0, return_inverse=True)  # copies would be each other's only neighbours
    if len(codes) <= clusters:
        return copy_of.ravel()
    paths, graph = neighbour_graphs(codes, min(NEIGHBOURS, max(2, len(codes) // (4 * clusters)), len(codes) - 1))
    partitions = [by_kmeans(codes, clusters, 4, rng)]
    for index, ratio in enumerate(np.linspace(*GROUPS_PER_CLUSTER, tries)):
        count = max(clusters, min(round(ratio * clusters), len(codes) // 4, MAX_GROUPS))
        groups = _smooth(paths, by_kmeans(codes, count, 1, rng, steps=15), steps=5, keep=clusters)
        merged = merge(graph, groups, clusters, toll=0 if index % 4 == 3 else TOLL)  # some tries let small groups be
        partitions.append(_smooth(paths, merged, steps=15, keep=clusters))
    return min(partitions, key=lambda groups: cost(graph, codes, groups))[copy_of.ravel()]


def neighbour_graphs(codes: np.ndarray, neighbours: int) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Join each code to its nearest. Return the graph to walk on, and the graph to cut.

    In both, an edge weighs the squared number of neighbours that its ends share: many inside a cluster, even a
    thin one, and few on a bridge. In the second it also weighs more where codes are dense, so that a valley
    is cheaper to cut than a ridge.
    """
    distances, nearest = NearestNeighbors(n_neighbors=neighbours).fit(codes).kneighbors()
    ends = np.repeat(np.arange(len(codes)), neighbours), nearest.ravel()
    near = sparse.csr_array((np.ones(nearest.size), ends), shape=(len(codes), len(codes)))
    around = near + sparse.eye_array(len(codes))
    shared = sparse.csr_array((near + near.T).multiply((around @ around.T).power(2)))
    radius = distances[:, -1] + 1e-12
    density = sparse.diags_array((np.median(radius) / radius).clip(1 / 3, 3))
    return shared, sparse.csr_array(density @ shared @ density)


def cost(graph: sparse.csr_array, codes: np.ndarray, groups: np.ndarray) -> float:
    """The normalised cut, each group's share of edge weight that leaves it, plus the tolls.

    A group that stands clearly apart is free, however small, even if its rows' nearest had to be found outside it.
    """
    links = _links(graph, groups)
    costs = 1 - links.diagonal() / links.sum(axis=1) + TOLL / np.bincount(groups)
    return float(costs[~_apart(codes, groups)].sum())


def merge(graph: sparse.csr_array, groups: np.ndarray, clusters: int, toll: float) -> np.ndarray:
    """Join the two groups whose union lowers the cut and the tolls most, until `clusters` remain."""
    links = _links(graph, groups)
    while len(links) > clusters:
        volume, inner, size = links.sum(axis=1), links.diagonal(), np.bincount(groups)
        alone = inner / volume - toll / size
        joined = (inner[:, None] + inner + 2 * links) / (volume[:, None] + volume) - toll / (size[:, None] + size)
        gain = joined - alone[:, None] - alone
        np.fill_diagonal(gain, -np.inf)
        first, second = sorted(np.unravel_index(gain.argmax(), gain.shape))
        links[first] += links[second]
        links[:, first] += links[:, second]
        links = np.delete(np.delete(links, second, axis=0), second, axis=1)
        groups = np.where(groups == second, first, groups - (groups > second))
    return groups


def _apart(codes: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Tell which groups are far from every other, compared with the two's spreads along the line between them."""
    members = [codes[groups == group] for group in range(groups.max() + 1)]
    means = np.array([rows.mean(axis=0) for rows in members])
    # Neither is divided by the line's length, so both are that much too large.
    gaps = np.array([np.square(means - mean).sum(axis=1) for mean in means])
    spreads = np.array([(rows @ (means - mean).T).std(axis=0) for rows, mean in zip(members, means, strict=True)])
    return (gaps >= APART_SPREADS * (spreads + spreads.T)).all(axis=1) & (np.bincount(groups) >= APART_ROWS)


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
    return sparse.csr_array((np.ones(len(groups), np.float32), (np.arange(len(groups)), groups)))


def _renumber(groups: np.ndarray) -> np.ndarray:
    return np.unique(groups, return_inverse=True)[1]

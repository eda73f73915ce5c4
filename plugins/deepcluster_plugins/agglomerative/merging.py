"""Graph degree linkage on a sparse graph. Groups are numbered from 0 without gaps."""

import math

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from deepcluster_core.toolkit import indicator, link_matrix, means_of, nearest, renumber

FIRST_SIZE = 20  # the rows per group, on average, when training begins
STRAY = 20  # a handful of rows is a stray once the average group is this many times as large
MERGED_AT_ONCE = 0.2  # the share of the surplus groups; one at a time would take a pass over the graph for each


def affinity_graph(codes: np.ndarray, neighbours: int, rng: np.random.Generator) -> sparse.csr_array:
    """Link each code to its nearest, with the weight exp(-d / the mean d) for the squared distance d."""
    distances, indices = nearest(codes, neighbours, rng)
    weights = np.exp(-distances.astype(np.float64) / (distances.mean() or 1)).clip(1e-30)
    return link_matrix(indices, weights)


def first_groups(graph: sparse.csr_array, at_least: int) -> np.ndarray:
    """Join each row to its nearest, unless that leaves too few groups."""
    rows = np.arange(graph.shape[0])
    links = link_matrix(graph.argmax(axis=1).reshape(-1, 1))
    count, groups = connected_components(links, directed=False)
    return groups if count >= at_least else rows


def affinities(graph: sparse.csr_array, groups: np.ndarray) -> sparse.coo_array:
    """Return, for groups a < b, the weight of the walks a -> b -> a over |a|^2, plus the same from b."""
    members = indicator(groups)
    round_trips = members.T @ (graph.T @ members).multiply(graph @ members)
    one_way = round_trips @ sparse.diags_array(1.0 / np.bincount(groups) ** 2)
    return sparse.triu(one_way + one_way.T, k=1, format="coo")


def merge(graph: sparse.csr_array, codes: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """Join the pairs of the highest affinity until `count` groups remain."""
    while groups.max() + 1 > count:
        surplus = groups.max() + 1 - count
        pairs = _strays(graph, groups) or _linked(graph, groups, surplus) or [_closest(codes, groups)]
        home, taken = np.arange(groups.max() + 1), set[int]()
        for first, second in pairs[:surplus]:
            if taken.isdisjoint((first, second)):
                taken.update((first, second))
                home[second] = first
        groups = renumber(home)[groups]
    return groups


def partners(groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return for each row a random other row of its group, or itself if it is alone."""
    order, sizes = np.lexsort((rng.random(len(groups)), groups)), np.bincount(groups)
    following = np.arange(1, len(groups) + 1)
    following[sizes.cumsum() - 1] -= sizes
    return order[following][np.argsort(order)]


def _linked(graph: sparse.csr_array, groups: np.ndarray, surplus: int) -> list[tuple[int, int]]:
    pairs = affinities(graph, groups)
    order = np.argsort(-pairs.data, kind="stable")[: math.ceil(MERGED_AT_ONCE * surplus)]
    return np.column_stack(pairs.coords)[order].tolist()


def _strays(graph: sparse.csr_array, groups: np.ndarray) -> list[tuple[int, int]]:
    """No edge leads back to a few outliers, so they would end as a cluster. They join where most of theirs lead."""
    sizes, pairs = np.bincount(groups), []
    neighbours = graph.nnz / len(groups)
    is_stray = (STRAY * sizes < sizes.mean()) & (2 * sizes < neighbours)
    for stray in np.flatnonzero(is_stray):
        reached = groups[graph[np.flatnonzero(groups == stray)].indices]
        pairs.append((int(np.bincount(reached[reached != stray]).argmax()), int(stray)))
    return pairs


def _closest(codes: np.ndarray, groups: np.ndarray) -> tuple[int, int]:
    """Where the graph links no two groups both ways, the smallest joins the one with the nearest mean."""
    means, smallest = means_of(codes, groups), int(np.bincount(groups).argmin())
    distances = np.square(means - means[smallest]).sum(axis=1)
    distances[smallest] = np.inf
    return smallest, int(distances.argmin())

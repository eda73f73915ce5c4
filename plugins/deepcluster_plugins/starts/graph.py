"""The neighbour graph of the codes, and what it says about a partition. Groups are numbered from 0 without gaps."""

import numpy as np
from scipy import sparse
from scipy.special import entr
from sklearn.neighbors import NearestNeighbors

TOLL = 2.0  # a group of n rows costs TOLL / n, or else any stray handful would be a cluster for free
# Halving a long, thin cluster often cuts no more than parting two that touch. So a near tie goes to even sizes.
EVENNESS = 4.0  # the share that is added to the cut for each nat by which the sizes' entropy falls short
MOST_FOR_EVENNESS = 0.3  # so uneven clusters win wherever their cut is clearly the lower
APART_SPREADS, APART_ROWS = 3.5, 5  # the halves of one Gaussian are 1.3 spreads apart, and of a uniform bar 1.7
BLOCK_ROWS = 1_000


class Graph:
    """Joins each code to its nearest.

    An edge weighs the squared number of neighbours that its ends share: many inside a cluster, even a thin one,
    and few on a bridge. For cutting, it also weighs more where codes are dense, so a valley costs less than a ridge.
    """

    def __init__(self, codes: np.ndarray, neighbours: int) -> None:
        distances, nearest = NearestNeighbors(n_neighbors=neighbours).fit(codes).kneighbors()
        ends = np.repeat(np.arange(len(codes)), neighbours), nearest.ravel()
        near = sparse.csr_array((np.ones(nearest.size), ends), shape=(len(codes), len(codes)))
        around = near + sparse.eye_array(len(codes))
        edges, reached = near + near.T, sparse.csr_array(around.T)
        # In wide codes a few are near to very many, and the whole product would take a gigabyte.
        blocks = (slice(start, start + BLOCK_ROWS) for start in range(0, len(codes), BLOCK_ROWS))
        shared = sparse.vstack([edges[rows].multiply((around[rows] @ reached).power(2)) for rows in blocks], "csr")
        radius = distances[:, -1] + 1e-12
        density = sparse.diags_array((np.median(radius) / radius).clip(1 / 3, 3))
        self.codes = codes
        self.weights = sparse.csr_array(density @ shared @ density)
        self.walk = sparse.csr_array(shared / shared.sum(axis=1)[:, None], dtype=np.float32)

    def smooth(self, groups: np.ndarray, steps: int, keep: int) -> np.ndarray:
        """Move each code to the group where a random walk from it most likely ends, if `keep` groups survive."""
        membership = indicator(groups).toarray()
        for _ in range(steps):
            membership = self.walk @ membership
        smoothed = renumber(membership.argmax(axis=1))
        return smoothed if smoothed.max() + 1 >= keep else groups

    def merge(self, groups: np.ndarray, count: int, toll: float = TOLL, evenness: float = 0.0) -> np.ndarray:
        """Join the two groups whose union is worth most, until `count` remain.

        A partition is worth `evenness` times the entropy of its sizes, less its normalised cut and its tolls.
        """

        def worth(inner: np.ndarray, volume: np.ndarray, size: np.ndarray) -> np.ndarray:
            balance = evenness * entr(size / len(groups)) if evenness else 0  # most merges need no logarithms
            return inner / volume - toll / size + balance

        links, size = self._links(groups), np.bincount(groups)
        home = np.arange(len(size))
        while len(links) > count:
            volume, inner = links.sum(axis=1), links.diagonal()
            alone = worth(inner, volume, size)
            joined = worth(inner[:, None] + inner + 2 * links, volume[:, None] + volume, size[:, None] + size)
            gain = joined - alone[:, None] - alone
            np.fill_diagonal(gain, -np.inf)
            first, second = sorted(np.unravel_index(gain.argmax(), gain.shape))
            links[first] += links[second]
            links[:, first] += links[:, second]
            size[first] += size[second]
            links, size = np.delete(np.delete(links, second, axis=0), second, axis=1), np.delete(size, second)
            home = np.where(home == second, first, home - (home > second))
        return home[groups]

    def cuts(self, groups: np.ndarray) -> np.ndarray:
        """Return the share of each group's edge weight that leaves it."""
        links = self._links(groups)
        return 1 - links.diagonal() / links.sum(axis=1)

    def cost(self, groups: np.ndarray) -> float:
        """Return the normalised cut, which is the sum of `cuts`, plus the tolls, and raised for uneven sizes.

        A group that stands clearly apart is free, however small, even if its rows' nearest had to be found outside it.
        """
        touching = ~_apart(self.codes, groups)
        if not touching.any():
            return 0.0
        sizes = np.bincount(groups)[touching]
        cut = np.sum(self.cuts(groups)[touching] + TOLL / sizes)
        unevenness = np.log(len(sizes)) - entr(sizes / sizes.sum()).sum()
        return float(cut * (1 + min(EVENNESS * unevenness, MOST_FOR_EVENNESS)))

    def _links(self, groups: np.ndarray) -> np.ndarray:
        members = indicator(groups)
        return (members.T @ self.weights @ members).toarray()


def renumber(groups: np.ndarray) -> np.ndarray:
    """Close the gaps in the groups' numbers."""
    return np.unique(groups, return_inverse=True)[1]


def means_of(codes: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return each group's mean."""
    return indicator(groups).T @ codes / np.bincount(groups)[:, None]


def _apart(codes: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Tell which groups are far from every other, compared with the two's spreads along the line between them."""
    members = [codes[groups == group] for group in range(groups.max() + 1)]
    means = np.array([rows.mean(axis=0) for rows in members])
    # Neither is divided by the line's length, so both are that much too large.
    gaps = np.array([np.square(means - mean).sum(axis=1) for mean in means])
    spreads = np.array([(rows @ (means - mean).T).std(axis=0) for rows, mean in zip(members, means, strict=True)])
    return (gaps >= APART_SPREADS * (spreads + spreads.T)).all(axis=1) & (np.bincount(groups) >= APART_ROWS)


def indicator(groups: np.ndarray) -> sparse.csr_array:
    """Return a matrix with a 1 in each row, in the column of its group."""
    return sparse.csr_array((np.ones(len(groups), np.float32), (np.arange(len(groups)), groups)))

"""A neighbour graph whose weights show where the codes thin out."""

import numpy as np

from deepcluster_core.toolkit.cuts import Ties, links_between
from deepcluster_core.toolkit.neighbours import Links, link_matrix, nearest
from deepcluster_core.toolkit.partitions import indicator, renumber

NEIGHBOURS = 25
TOLL = 2.0  # a group of n rows costs TOLL / n, or else any stray handful would be a cluster for free
# Halving a long, thin cluster often cuts no more than parting two that touch. So a near tie goes to even sizes.
EVENNESS = 4.0  # the share that is added to the cut for each nat by which the sizes' entropy falls short
MOST_FOR_EVENNESS = 0.3  # so uneven clusters win wherever their cut is clearly the lower
APART_SPREADS, APART_ROWS = 3.5, 5  # the halves of one Gaussian are 1.3 spreads apart, and of a uniform bar 1.7
BLOCK_ROWS = 1_000


class DensityGraph:
    """Links each of some distinct codes to its 25 nearest, or to fewer where `clusters` would be small.

    A link weighs the squared number of neighbours that its ends share: many inside a cluster, even a thin one,
    and few on a bridge. For cutting, it also weighs more where codes are dense, so a valley costs less than a ridge.
    """

    def __init__(self, codes: np.ndarray, clusters: int) -> None:
        from scipy import sparse

        quarter_cluster = len(codes) // (4 * clusters)
        squares, near = nearest(codes, min(NEIGHBOURS, max(2, quarter_cluster)))
        shared = _weighted_by_shared_neighbours(link_matrix(near, np.ones(near.shape)))
        radius = np.sqrt(squares[:, -1]) + 1e-12
        density = sparse.diags_array((np.median(radius) / radius).clip(1 / 3, 3))
        self.codes = codes
        self.links = sparse.csr_array(density @ shared @ density)
        self.walk = sparse.csr_array(shared / shared.sum(axis=1)[:, None], dtype=np.float32)

    def cuts(self, groups: np.ndarray) -> np.ndarray:
        """Return the share of each group's links that leave it. Their sum is the normalised cut."""
        return Ties.of(links_between(self.links, groups).toarray()).cut

    def cost(self, groups: np.ndarray) -> float:
        """Return the normalised cut, plus a toll on small groups, and raised for uneven sizes.

        A group that stands clearly apart is free, however small, even if its rows' nearest had to be found outside it.
        """
        from scipy.special import entr

        touching = ~stand_apart(self.codes, groups)
        if not touching.any():
            return 0.0
        sizes = np.bincount(groups)[touching]
        cut = np.sum(self.cuts(groups)[touching] + TOLL / sizes)
        unevenness = np.log(len(sizes)) - entr(sizes / sizes.sum()).sum()
        return float(cut * (1 + min(EVENNESS * unevenness, MOST_FOR_EVENNESS)))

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
        from scipy.special import entr

        def worth(ties: Ties, size: np.ndarray) -> np.ndarray:
            balance = evenness * entr(size / len(groups)) if evenness else 0  # most merges need no logarithms
            return ties.kept - toll / size + balance

        between, size = links_between(self.links, groups).toarray(), np.bincount(groups)
        home = np.arange(len(size))
        while len(between) > count:
            ties = Ties.of(between)
            alone = worth(ties, size)
            joined = worth(ties[:, None].joined(ties, between), size[:, None] + size)
            gain = joined - alone[:, None] - alone
            np.fill_diagonal(gain, -np.inf)
            first, second = sorted(np.unravel_index(gain.argmax(), gain.shape))
            between = _folded(_folded(between, first, second).T, first, second).T.copy()
            size = _folded(size, first, second)
            home = np.where(home == second, first, home - (home > second))
        return home[groups]


def _weighted_by_shared_neighbours(links: Links) -> Links:
    from scipy import sparse

    either_way = links + links.T
    around = links + sparse.eye_array(links.shape[0])
    reached = sparse.csr_array(around.T)
    blocks = []
    # In wide codes a few are near to very many, and the whole product would take a gigabyte.
    for start in range(0, links.shape[0], BLOCK_ROWS):
        rows = slice(start, start + BLOCK_ROWS)
        in_common = around[rows] @ reached
        blocks.append(either_way[rows].multiply(in_common.power(2)))
    return sparse.vstack(blocks, "csr")


def _folded(values: np.ndarray, first: np.intp, second: np.intp) -> np.ndarray:
    """Add the second row to the first, which comes before it, and remove the second."""
    folded = np.delete(values, second, axis=0)
    folded[first] += values[second]
    return folded


def stand_apart(codes: np.ndarray, groups: np.ndarray, spreads_apart: float = APART_SPREADS) -> np.ndarray:
    """Tell which groups are far from every other, compared with the two's spreads along the line between them."""
    is_far = (separations(codes, groups) >= spreads_apart).all(axis=1)
    return is_far & (np.bincount(groups) >= APART_ROWS)


def separations(codes: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return for each two groups the gap between their means, over the sum of their spreads along that line.

    The halves of one Gaussian have 1.3. The diagonal is infinite.
    """
    members = [codes[groups == group] for group in range(groups.max() + 1)]
    means = np.array([rows.mean(axis=0) for rows in members])
    # Neither is divided by the line's length, so both are that much too large.
    gaps = np.array([np.square(means - mean).sum(axis=1) for mean in means])
    spreads = np.array([(rows @ (means - mean).T).std(axis=0) for rows, mean in zip(members, means, strict=True)])
    both = spreads + spreads.T
    return np.divide(gaps, both, out=np.full(gaps.shape, np.inf), where=both > 0)

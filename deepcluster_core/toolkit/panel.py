"""A panel of quick clusterings: several scalings of the rows, each cut by several methods."""

import numpy as np

from deepcluster_core.toolkit.geometry import unit_length
from deepcluster_core.toolkit.mixtures import Gaussians
from deepcluster_core.toolkit.neighbours import Links, link_matrix, nearest
from deepcluster_core.toolkit.partitions import by_kmeans, by_ward, indicator, side_by_side

PANEL_ROWS = 2_000
"""The rows that a panel needs, unless the clusters are very many."""
MIXED_COLUMNS = 20
FEW_VALUES = 12
NEIGHBOURS = (10, 30)
LEAK = 0.02  # the share of a row's links that go to all rows, so that an island does not take an axis
FLAG = 5.0  # about what a flag gains on a number when both are scaled to one range
BY_CHANCE = 3.5  # standard errors of a correlation
MANY_CLUSTERS = 30  # from which each method gets one try


def panel_of(x: np.ndarray, clusters: int, rng: np.random.Generator) -> dict[tuple[str, str], np.ndarray]:
    """Return a partition for each scaling and method: k-means, Ward's, two spectral ones and two mixtures."""
    scalings = _scalings(x)
    tasks = [(scaled, clusters, own) for scaled, own in zip(scalings.values(), rng.spawn(len(scalings)), strict=True)]
    found = zip(scalings, side_by_side(_by_each_method, tasks), strict=True)
    return {(scaling, method): groups for scaling, each in found for method, groups in each.items()}


def _by_each_method(x: np.ndarray, clusters: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    tries = 1 if clusters >= MANY_CLUSTERS else 4
    start = by_kmeans(x, clusters, tries, rng)
    found = {"k-means": start, "Ward": by_ward(x, clusters)}
    _, near = nearest(x, max(NEIGHBOURS), rng)
    for count in NEIGHBOURS:
        places = _spectral_places(link_matrix(near[:, :count]), clusters, rng)
        found[f"spectral, {count}"] = by_kmeans(places, clusters, tries, rng)
    reduced = x @ leading_axes(x, max(MIXED_COLUMNS, clusters))
    found["tied mixture"] = Gaussians.refine(reduced, start, 20).assign(reduced)
    if clusters < MANY_CLUSTERS:
        found["full mixture"] = Gaussians.refine(reduced, start, 20, sharing=0.5).assign(reduced)
    return found


def vote_of(partitions: list[np.ndarray], clusters: int, rng: np.random.Generator) -> np.ndarray:
    """Return the partition that keeps together the rows which most of these do."""
    memberships = np.hstack([indicator(groups).toarray() for groups in partitions])
    return by_kmeans(memberships, clusters, 1 if clusters >= MANY_CLUSTERS else 6, rng)


def _scalings(x: np.ndarray) -> dict[str, np.ndarray]:
    """Return centred versions of the rows. Each respects the columns' weights, as their deviations show them."""
    x = _without_stray_flags(x - x.mean(axis=0))
    scalings = {"as they are": x}
    if x.shape[1] > 2:
        scalings["directions"] = unit_length(x)
    if _are_components(x):
        leading = x[:, : MIXED_COLUMNS * 3 // 2]
        scalings["leading components"] = x[:, :MIXED_COLUMNS]
        scalings["evened components"] = unit_length(leading / np.sqrt(leading.std(axis=0)))
    else:
        scalings["ranges"] = x * range_factors(x)
        scalings["ranks"] = np.where(_two_valued(x), x, _ranks(x) * x.std(axis=0))
    return {name: scaled - scaled.mean(axis=0) for name, scaled in scalings.items()}


def _without_stray_flags(x: np.ndarray) -> np.ndarray:
    """A flag that goes with no other column cuts any neighbour graph in two, and shows nothing but itself."""
    is_flag = _two_valued(x) & (np.ptp(x, axis=0) > 0)
    standard = x / x.std(axis=0).clip(1e-30)
    correlations = standard[:, is_flag].T @ standard / len(x)
    is_set = (x > 0).astype(np.float32)
    of_one_category = is_flag & (is_set[:, is_flag].T @ is_set <= 0.01 * len(x)) & (correlations < 0)
    of_one_category[:, is_flag] |= np.eye(is_flag.sum(), dtype=bool)
    kept = ~is_flag
    kept[is_flag] = ((np.abs(correlations) > BY_CHANCE / len(x) ** 0.5) & ~of_one_category).any(axis=1)
    return x[:, kept] if np.ptp(x[:, kept & ~is_flag], axis=0).any() else x


def range_factors(x: np.ndarray, flag: float = FLAG) -> np.ndarray:
    """Return a factor for each column that is lower if its range is wide for its deviation, as with a long tail."""
    if _are_components(x):
        return np.ones(x.shape[1])
    return np.where(_two_valued(x), flag, 4 * x.std(axis=0) / np.ptp(x, axis=0).clip(1e-30))


def _two_valued(x: np.ndarray) -> np.ndarray:
    """Tell which columns are flags or indicators: nearly all their cells are at one of their two ends."""
    low, high = np.sum(x == x.min(axis=0), axis=0), np.sum(x == x.max(axis=0), axis=0)
    return len(x) - low - high < np.minimum(low, high) / 2


def step_blurs(x: np.ndarray) -> np.ndarray:
    """Return for each flag or short scale the deviation of a noise that would hide its steps. Other columns get 0."""
    blurs = np.zeros(x.shape[1])
    for place, column in enumerate(x.T):
        values, counts = np.unique(column, return_counts=True)
        steps = values[counts > 1]  # filled gaps lie between them
        if 1 < len(steps) <= FEW_VALUES and counts[counts > 1].sum() > 0.9 * len(x):
            blurs[place] = min(np.median(np.diff(steps)) / 2, column.std())
    return blurs


def leading_axes(x: np.ndarray, count: int) -> np.ndarray:
    """Return as columns the principal axes of centred rows. Rows that are as narrow keep their own."""
    if x.shape[1] <= count:
        return np.eye(x.shape[1])
    return np.linalg.eigh(x.T @ x)[1][:, : -count - 1 : -1]


def _spectral_places(links: Links, count: int, rng: np.random.Generator) -> np.ndarray:
    """Return a point of length 1 for each row, from the leading eigenvectors of its regularised graph."""
    from scipy.sparse.linalg import LinearOperator, eigsh

    links = (links + links.T).astype(np.float64)
    rows, leak = links.shape[0], LEAK * links.sum() / links.shape[0]
    scale = 1 / np.sqrt(links.sum(axis=1) + leak)

    def times(vector: np.ndarray) -> np.ndarray:
        scaled = scale * vector.ravel()
        return scale * (links @ scaled + leak * scaled.mean())

    if rows < max(300, 10 * count):
        return unit_length(np.linalg.eigh(scale[:, None] * (links.toarray() + leak / rows) * scale)[1][:, -count:])
    graph = LinearOperator((rows, rows), times, dtype=np.float64)
    _, vectors = eigsh(graph, count, which="LA", v0=rng.normal(size=rows), tol=1e-4, ncv=max(40, 2 * count + 1))
    return unit_length(vectors)


def _ranks(x: np.ndarray) -> np.ndarray:
    from scipy.stats import rankdata

    return rankdata(x, axis=0) / len(x) * 12**0.5


def _are_components(x: np.ndarray) -> bool:
    """Principal components come by falling spread. To scale them alike would magnify noise."""
    if x.shape[1] <= MIXED_COLUMNS:
        return False
    spreads = x.std(axis=0)
    return bool(np.corrcoef(_ranks(spreads), np.arange(len(spreads)))[0, 1] < -0.95) if np.ptp(spreads) else False

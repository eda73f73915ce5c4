"""Following pairs: give their rows the likeliest clusters that the pairs allow, and take those as labels."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from deepcluster_core import Hints
from deepcluster_core.toolkit import indicator, means_of, renumber, squared_distances

from .teaching import STAND_INS, follow_labels, held_to, stand_ins, vote

ROUNDS, PASSES = 2, 5
BROKEN = 1e3  # the cost of one broken pair, beside log probabilities
LEAN = 0.5


def follow_pairs(
    codes: np.ndarray, hints: Hints, start: np.ndarray, clusters: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's probabilities, and a matrix after which the clusters are round."""
    if hints.labelled:
        first, _ = follow_labels(codes, hints, start, clusters, rng)
    else:
        first = _softened(codes, renumber(start), clusters)
    shares = first
    for _ in range(ROUNDS):
        known = _filled_up(_allowed(shares, hints), codes, first.argmax(axis=1))
        taught, whitening = vote(codes, known, shares.argmax(axis=1), clusters, rng)
        shares = LEAN * first + (1 - LEAN) * taught
    return held_to(_allowed(shares, hints), shares), whitening


def _filled_up(known: np.ndarray, codes: np.ndarray, start: np.ndarray) -> np.ndarray:
    """A cluster of which the pairs say little stays where it was: its typical rows speak for it."""
    filled = known.copy()
    for cluster in np.unique(start):
        if np.sum(known == cluster) < STAND_INS:
            filled[stand_ins(codes, start == cluster, known >= 0)] = cluster
    return filled


def _softened(codes: np.ndarray, start: np.ndarray, clusters: int) -> np.ndarray:
    """Return probabilities that agree with a partition, and are less sure far from its means."""
    start = start % clusters
    closeness = np.zeros((len(codes), clusters))
    closeness[:, : start.max() + 1] = squared_distances(codes, means_of(codes, start)).clip(1e-9) ** -3
    closeness[np.arange(len(codes)), start] = 1.5 * closeness.max(axis=1)
    return closeness / closeness.sum(axis=1, keepdims=True)


def _allowed(shares: np.ndarray, hints: Hints) -> np.ndarray:
    """Return a cluster for each hinted row, and -1 for the others. Rows that belong together move as one."""
    first, second, same = np.array(hints.pairs, int).T
    links = sparse.csr_array((np.ones(same.sum()), (first[same > 0], second[same > 0])), shape=(len(shares),) * 2)
    _, group_of = connected_components(links, directed=False)
    gains = indicator(group_of).T @ np.log(shares + 1e-3)
    for row, number in hints.labelled:
        gains[group_of[row], number] += BROKEN**2

    apart = group_of[first[same == 0]], group_of[second[same == 0]]
    rivals = sparse.csr_array((np.ones(len(apart[0])), apart), shape=(len(gains),) * 2)
    rivals = (rivals + rivals.T).tolil().rows
    # The surest choose first, so that of two rivals in one cluster it is the less sure that leaves.
    margins = np.diff(np.sort(gains, axis=1)[:, -2:], axis=1)[:, 0]
    contested = sorted(np.unique(apart), key=lambda group: -margins[group])
    chosen = gains.argmax(axis=1)
    chosen[contested] = -1
    for group in contested * PASSES:
        taken = chosen[rivals[group]]
        chosen[group] = np.argmax(gains[group] - BROKEN * np.bincount(taken[taken >= 0], minlength=gains.shape[1]))

    known = np.full(len(shares), -1)
    hinted = np.concatenate([first, second, [row for row, _ in hints.labelled]]).astype(int)
    known[hinted] = chosen[group_of[hinted]]
    return known

"""Fitting the consensus prior: a vote of many clusterings, and then a model of what they agree on."""

import logging
from dataclasses import dataclass

import numpy as np

from deepcluster_core import count_distinct
from deepcluster_core.toolkit import (
    PANEL_ROWS,
    Gaussians,
    by_kmeans,
    leading_axes,
    panel_of,
    range_factors,
    renumber,
    stand_apart,
    step_blurs,
    vote_of,
)

from .shapes import APART, Cluster, clearer_shapes, traced

log = logging.getLogger("deepcluster")

ROWS_PER_CLUSTER, MOST_VOTED_ROWS = 20, 6_000
GRAPH_ROWS, GRAPH_TRIES = 8_000, 8
STEPS = 50, 5, 1  # of EM, to choose among
SHARING = 2.0
FLAG_FACTOR = 2.0
STEP_FLOOR = 0.5  # without it, a cluster in which a flag or a short scale is constant would beat any other
ALIKE = 0.99  # the share of each of the graph's clusters that Gaussians have to reproduce
ISLAND = 0.1  # of the rows


@dataclass(frozen=True)
class Fitted:
    """A projection of the codes, and in its space each cluster's whitening matrix and points."""

    projection: np.ndarray
    whitenings: np.ndarray
    clusters: list[Cluster]


def fit(codes: np.ndarray, clusters: int, width: int, places: int, shapes: float, rng: np.random.Generator) -> Fitted:
    """Fit on centred codes in random order. The model has `width` dimensions, and up to `places` points a cluster."""
    space = _Space(codes, width)
    mixture, sentence = _vote(codes, clusters, space, rng)

    def rivals(rows: np.ndarray) -> list[np.ndarray]:
        return [mixture.assign(rows @ space.projection), by_kmeans(rows, clusters, 3, rng)]

    if found := clearer_shapes(codes[:GRAPH_ROWS], rivals, clusters, shapes, GRAPH_TRIES, rng):
        rows, groups = found[0] @ space.projection, found[1]
        by_graph = space.gaussians(*found, steps=0)
        # Nearly any table has some small island. It counts only if it also explains the rows better.
        if by_graph.weights.min() > ISLAND or by_graph.log_likelihood(rows) > mixture.log_likelihood(rows):
            mixture, sentence = by_graph, "follow the neighbour graph, which parts them far better than a vote does"
            if any(np.mean(mixture.assign(rows[groups == group]) == group) < ALIKE for group in np.unique(groups)):
                log.info(f"The clusters {sentence}.")
                whitening, points = traced(rows, groups, places, rng)
                return Fitted(space.projection, whitening[None], points)
    log.info(f"The clusters {sentence}.")
    one_point_each = zip(mixture.means[:, None], mixture.weights[:, None], strict=True)
    return Fitted(space.projection, mixture.whitenings, list(one_point_each))


def _vote(codes: np.ndarray, clusters: int, space: _Space, rng: np.random.Generator) -> tuple[Gaussians, str]:
    """Return the Gaussians, and how they came about."""
    from sklearn.metrics import adjusted_rand_score

    voters = codes[: np.clip(ROWS_PER_CLUSTER * clusters, PANEL_ROWS, MOST_VOTED_ROWS)]
    if count_distinct(voters, clusters + 1) <= clusters:
        voters = np.unique(codes, axis=0)[:MOST_VOTED_ROWS]
    if not 1 < clusters < len(voters):
        return space.gaussians(voters, np.arange(len(voters)) % clusters, 0), "leave no choice"
    panel = panel_of(voters, clusters, rng)
    groups = vote_of(list(panel.values()), clusters, rng)

    # EM may wander off after one skewed column. It goes only as far as the mixtures on other scalings agree.
    mixtures = [own for (_, method), own in panel.items() if method == "full mixture"] or [groups]
    refined = {steps: space.gaussians(voters, groups, steps) for steps in STEPS}
    found = {steps: mixture.assign(voters @ space.projection) for steps, mixture in refined.items()}
    steps = max(STEPS, key=lambda steps: sum(adjusted_rand_score(found[steps], own) for own in mixtures))
    mixture, scalings = refined[steps], len({scaling for scaling, _ in panel})
    sentence = f"are the vote of {len(panel)} clusterings on {scalings} scalings, refined to their own shapes"

    # Most methods halve a large cluster sooner than find a small, far one, and would outvote the few that do.
    blurred = voters + step_blurs(voters) * rng.normal(size=voters.shape)
    for own in map(renumber, [found[STEPS[0]], *panel.values()]):
        if own.max() + 1 == clusters and stand_apart(blurred, own, APART).all():
            clear = space.gaussians(voters, own, STEPS[0])
            if clear.log_likelihood(voters @ space.projection) > mixture.log_likelihood(voters @ space.projection):
                mixture, steps, sentence = clear, STEPS[0], "stand far apart, so they need no vote"
            break
    if len(codes) > len(voters):
        mixture = space.gaussians(codes, mixture.assign(codes @ space.projection), min(steps, STEPS[1]))
    return mixture, sentence


class _Space:
    """Where the Gaussians lie: the leading principal components of the codes, once those are scaled by range."""

    def __init__(self, codes: np.ndarray, width: int) -> None:
        factors = range_factors(codes, FLAG_FACTOR)
        axes = leading_axes(codes * factors, width)
        self.projection = factors[:, None] * axes
        self.floor = (axes.T * (STEP_FLOOR * np.square(step_blurs(codes) * factors))) @ axes

    def gaussians(self, codes: np.ndarray, groups: np.ndarray, steps: int) -> Gaussians:
        """Refine a partition."""
        return Gaussians.refine(codes @ self.projection, groups, steps, SHARING, self.floor)

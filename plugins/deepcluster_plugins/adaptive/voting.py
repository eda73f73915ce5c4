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
    step_blurs,
    vote_of,
)

from .shapes import Cluster, clearer_shapes, traced

log = logging.getLogger("deepcluster")

ROWS_PER_CLUSTER, MOST_VOTED_ROWS = 20, 6_000
GRAPH_ROWS = 8_000
STEPS = 50
SHARING = 2.0
FLAG = 2.0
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
    voters, groups, sentence = _vote(codes, clusters, rng)
    mixture = space.gaussians(voters, groups, STEPS)
    if len(codes) > len(voters):
        mixture = space.gaussians(codes, mixture.assign(codes @ space.projection), STEPS // 10)

    def rivals(rows: np.ndarray) -> list[np.ndarray]:
        return [mixture.assign(rows @ space.projection), by_kmeans(rows, clusters, 3, rng)]

    if found := clearer_shapes(codes[:GRAPH_ROWS], rivals, clusters, shapes, rng):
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


def _vote(codes: np.ndarray, clusters: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, str]:
    """Return some of the codes, their groups, and how those came about."""
    voters = codes[: np.clip(ROWS_PER_CLUSTER * clusters, PANEL_ROWS, MOST_VOTED_ROWS)]
    if count_distinct(voters, clusters + 1) <= clusters:
        voters = np.unique(codes, axis=0)[:MOST_VOTED_ROWS]
    if not 1 < clusters < len(voters):
        return voters, np.arange(len(voters)) % clusters, "leave no choice"
    panel = panel_of(voters, clusters, rng)
    scalings = len({scaling for scaling, _ in panel})
    sentence = f"are the vote of {len(panel)} clusterings on {scalings} scalings, refined to their own sizes and shapes"
    return voters, vote_of(list(panel.values()), clusters, rng), sentence


class _Space:
    """Where the Gaussians lie: the leading principal components of the codes, once those are scaled by range."""

    def __init__(self, codes: np.ndarray, width: int) -> None:
        factors = range_factors(codes, FLAG)
        axes = leading_axes(codes * factors, width)
        self.projection = factors[:, None] * axes
        self.floor = (axes.T * (STEP_FLOOR * np.square(step_blurs(codes) * factors))) @ axes

    def gaussians(self, codes: np.ndarray, groups: np.ndarray, steps: int) -> Gaussians:
        """Refine a partition."""
        return Gaussians.refine(codes @ self.projection, groups, steps, SHARING, self.floor)

"""The prior that follows hints."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from deepcluster_core import Context, Hints, Prior, Rows, Tensor, sample
from deepcluster_core.toolkit import PortableLayer, by_kmeans, centre_and_spread, leading_axes, squared_distances

LANDMARKS, FITTED_ROWS, WIDEST = 4_000, 10_000, 256
SHARPNESS = 8.0  # a landmark that is an eighth further away, in squared distance, than the nearest counts 1 / e
UNUSED = 1e30


class HintVote(Prior):
    """Clusters that follow the run's hints, by a vote of the neighbour graph, linear models and plain clusters.

    The first clusters are the hinted classes. Any others are the groups that no hint names.
    """

    name = "hint_vote"
    standard_for = "hints"
    provides = frozenset({"fit"})
    starts_empty = True
    trainable = False

    def side_columns(self) -> list[str]:
        """The hints."""
        return list(Hints.columns)

    def needs_keras(self) -> bool:
        """Its layer is portable."""
        return False

    def build(self, context: Context) -> Any:
        """Create the landmarks."""
        return Landmarks(context)


class Landmarks(PortableLayer):
    """Training rows with their probabilities, the hinted ones among them. Any row takes after the nearest."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.rng, width = context.rng, min(context.code_size, WIDEST)
        self.shift = self.new_weight(np.zeros(context.code_size))
        self.projection = self.new_weight(np.zeros((context.code_size, width)))
        self.points = self.new_weight(np.zeros((LANDMARKS, width)))
        self.penalties = self.new_weight(np.zeros(LANDMARKS))
        self.shares = self.new_weight(np.zeros((LANDMARKS, context.clusters)))

    def fit(self, codes: np.ndarray, labels: np.ndarray | None, side: Mapping[str, Rows]) -> None:
        """Fit on the hinted rows and a sample of the others. `side["start"]` may have clusters found without hints."""
        from .pairs import follow_pairs
        from .teaching import follow_labels

        rows, clusters = self._rows(side), self.shares.shape[1]
        hints = Hints.from_side({name: side[name][rows] for name in Hints.columns})
        shift, scale = centre_and_spread(codes)
        axes = leading_axes(codes[rows] - shift, WIDEST) / (scale * codes.shape[1] ** 0.5)
        some = (codes[rows] - shift) @ axes

        start = side["start"][rows] if "start" in side else by_kmeans(some, clusters, 10, self.rng)
        follow = follow_pairs if hints.pairs else follow_labels
        shares, whitening = follow(some, hints, start, clusters, self.rng)

        kept = min(len(rows), LANDMARKS)
        self.shift.assign(shift)
        self.projection.assign(axes @ whitening)
        self.points.assign(np.resize(some[:kept] @ whitening, self.points.shape))
        self.shares.assign(np.resize(shares[:kept], self.shares.shape))
        self.penalties.assign(np.where(np.arange(LANDMARKS) < kept, 0, UNUSED))

    def probabilities(self, z: Tensor) -> Tensor:
        """Return a mean of the nearest landmarks' probabilities. A landmark gets its own."""
        ops = self.ops
        squares = ops.relu(squared_distances((z - self.shift) @ self.projection, self.points, ops)) + self.penalties
        nearest = ops.min(squares, axis=1, keepdims=True)
        excess = ops.minimum((squares - nearest) / (nearest + 1e-3), 10.0)
        return ops.softmax(-SHARPNESS * excess) @ self.shares

    def _rows(self, side: Mapping[str, Rows]) -> np.ndarray:
        """Return the hinted rows, and after them others in random order."""
        hints, count = Hints.from_side(side), side[Hints.columns[0]].shape[0]
        hinted = np.unique([row for row, _ in hints.labelled] + [row for pair in hints.pairs for row in pair[:2]])
        hinted = self.rng.permutation(sample(hinted.astype(int), FITTED_ROWS, self.rng))
        others = self.rng.permutation(np.setdiff1d(np.arange(count), hinted))
        return np.concatenate([hinted, others[:FITTED_ROWS]])

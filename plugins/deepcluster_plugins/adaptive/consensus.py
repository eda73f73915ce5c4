"""The prior for tables and embeddings."""

from typing import Any

import numpy as np
from pydantic import Field

from deepcluster_core import Context, InputError, Prior, Tensor
from deepcluster_core.toolkit import START_ROWS, PortableLayer, centre_and_spread

from .layer import MAX_POINTS, MAX_SIZE, UNUSED, places_in_use

WIDTHS = 20, 40  # of the model: as many dimensions as clusters, within these


class Consensus(Prior):
    """Let many clusterings of several scalings vote, and refine the result as Gaussians of any size and shape.

    Where the neighbour graph plainly separates the rows better, the clusters follow that instead.
    """

    name = "consensus"
    standard_for = "dividing"
    provides = frozenset({"fit"})
    starts_empty = True

    shapes: float = Field(default=0.15, ge=0, le=1)
    """Follow the graph only if it cuts less than this share of what the Gaussians cut. 0 is never."""

    def needs_keras(self) -> bool:
        """Its layer is portable."""
        return False

    def build(self, context: Context) -> Any:
        """Create the Gaussians."""
        return ConsensusLayer(self, context)


class ConsensusLayer(PortableLayer):
    """Each cluster has a centre, a linear map, and after it a row of places for round Gaussians of variance 1."""

    def __init__(self, spec: Consensus, context: Context) -> None:
        super().__init__(context)
        size, clusters = context.code_size, context.clusters
        if size > MAX_SIZE:
            raise InputError(f"'{spec.name}' takes codes of up to {MAX_SIZE:,} values. Add 'pca' to 'preprocess'.")
        self.spec, self.rng = spec, context.rng
        width = min(size, int(np.clip(clusters, *WIDTHS)))
        places = max(1, MAX_POINTS // clusters) if spec.shapes else 1
        self.shift = self.new_weight(np.zeros(size))
        self.projection = self.new_weight(np.zeros((size, width)))
        self.anchors = self.new_weight(np.zeros((clusters, 1, width)))
        self.whitenings = self.new_weight(np.zeros((clusters, width, width)))
        self.points = self.new_weight(np.zeros((clusters, width, places)))
        self.log_weights = self.new_weight(np.zeros((clusters, 1, places)))

    def fit(self, codes: np.ndarray, labels: np.ndarray | None = None) -> None:
        """Fit on a sample of the codes."""
        from .voting import fit

        shift, scale = centre_and_spread(codes)
        sample = (codes[self.rng.permutation(len(codes))[:START_ROWS]].astype(np.float64) - shift) / scale
        count, width, places = self.points.shape
        fitted = fit(sample, count, width, places, self.spec.shapes, self.rng)
        centres, points = np.zeros(self.anchors.shape), np.zeros(self.points.shape)
        whitenings = np.resize(fitted.whitenings, self.whitenings.shape)
        log_weights = np.full(self.log_weights.shape, UNUSED)
        for cluster, (means, weights) in enumerate(fitted.clusters):
            centres[cluster] = means[0]
            points[cluster, :, : len(means)] = ((means - means[0]) @ whitenings[cluster]).T
            log_weights[cluster, :, : len(means)] = np.log(weights) + np.log(whitenings[cluster].diagonal()).sum()
        self.shift.assign(shift)
        self.projection.assign(fitted.projection / scale)
        self.anchors.assign(centres)
        self.whitenings.assign(whitenings)
        self.points.assign(points)
        self.log_weights.assign(log_weights)

    def probabilities(self, z: Tensor) -> Tensor:
        """Return each cluster's posterior probability."""
        ops, places = self.ops, places_in_use(self.log_weights[:, 0], self.uses_keras)
        points, log_weights = self.points[:, :, :places], self.log_weights[:, :, :places]
        whitened = ((z - self.shift) @ self.projection - self.anchors) @ self.whitenings
        by_point = log_weights + whitened @ points - ops.sum(ops.square(points), axis=1, keepdims=True) / 2
        log_joint = ops.logsumexp(by_point, axis=2) - ops.sum(ops.square(whitened), axis=2) / 2
        return ops.softmax(ops.transpose(log_joint))

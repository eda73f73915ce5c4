"""The adaptive prior's weights, and how they assign a code."""

from typing import TYPE_CHECKING

import numpy as np

from deepcluster_core import Context, InputError, Tensor
from deepcluster_core.toolkit import START_ROWS, PortableLayer, centre_and_spread

if TYPE_CHECKING:
    from .prior import Adaptive

MAX_SIZE = 1_000
MAX_POINTS = 600
UNUSED = -1e30


class PointsLayer(PortableLayer):
    """Round Gaussians of variance 1, after a linear map. Each cluster owns a row of places for them."""

    def __init__(self, spec: "Adaptive", context: Context) -> None:
        super().__init__(context)
        size, clusters = context.code_size, context.clusters
        if size > MAX_SIZE:
            raise InputError(f"'{spec.name}' takes codes of up to {MAX_SIZE:,} values. Add 'pca' to 'preprocess'.")
        self.spec, self.rng = spec, context.rng
        places = max(1, MAX_POINTS // clusters) if spec.shapes else 1
        self.shift = self.new_weight(np.zeros(size))
        self.whitening = self.new_weight(np.zeros((size, size)))
        self.points = self.new_weight(np.zeros((clusters, places, size)))
        self.log_weights = self.new_weight(np.zeros((clusters, places)))

    def fit(self, codes: np.ndarray, labels: np.ndarray | None = None) -> None:
        """Choose a model on a sample of the codes."""
        from .models import choose

        shift, scale = centre_and_spread(codes)
        sample = (codes[self.rng.permutation(len(codes))[:START_ROWS]] - shift) / scale
        count, places = self.log_weights.shape
        whitening, clusters = choose(self.spec, sample, count, places, self.rng)
        points = np.zeros(self.points.shape)
        log_weights = np.full(self.log_weights.shape, UNUSED)
        for cluster, (means, weights) in enumerate(clusters):
            points[cluster, : len(means)] = means @ whitening
            log_weights[cluster, : len(means)] = np.log(weights)
        self.shift.assign(shift)
        self.whitening.assign(whitening / scale)
        self.points.assign(points)
        self.log_weights.assign(log_weights)

    def probabilities(self, z: Tensor) -> Tensor:
        """Return each cluster's posterior probability."""
        ops, places = self.ops, places_in_use(self.log_weights, self.uses_keras)
        points, log_weights = self.points[:, :places], self.log_weights[:, :places]
        products = ops.tensordot((z - self.shift) @ self.whitening, points, axes=[[1], [2]])
        log_joint = log_weights + products - ops.sum(ops.square(points), axis=2) / 2
        return ops.softmax(ops.logsumexp(log_joint, axis=2))


def places_in_use(log_weights: Tensor, uses_keras: bool) -> int:
    """Mostly one is. A compiled function has to serve any later weights, so it takes them all."""
    return log_weights.shape[1] if uses_keras else int((log_weights > UNUSED / 2).sum(axis=1).max())

"""The Keras side of the adaptive prior."""

from typing import TYPE_CHECKING

import keras
import numpy as np
from keras import ops

from deepcluster_core import Context, InputError, Tensor
from deepcluster_plugins.adaptive.choosing import MAX_POINTS, choose
from deepcluster_plugins.starts import MAX_ROWS, centre_and_spread

if TYPE_CHECKING:
    from deepcluster_plugins.adaptive import Adaptive

MAX_SIZE = 1_000
UNUSED = -1e30


class PointsLayer(keras.Layer):
    """Round Gaussians of variance 1, after a linear map. Each cluster owns a row of places for them."""

    def __init__(self, spec: "Adaptive", context: Context) -> None:
        super().__init__()
        if (size := context.code_size) > MAX_SIZE:
            raise InputError(f"'adaptive' takes codes of up to {MAX_SIZE:,} values. Add 'pca' to 'preprocess'.")
        self.spec, self.rng = spec, context.rng
        places = (context.clusters, max(1, MAX_POINTS // context.clusters) if spec.shapes else 1)
        self.shift, self.whitening, self.points, self.log_weights = (
            self.add_weight(shape=shape, initializer="zeros", trainable=False)
            for shape in ((size,), (size, size), (*places, size), places)
        )
        self.built = True

    def fit(self, codes: np.ndarray, labels: np.ndarray | None = None) -> None:
        """Choose a model on a sample of the codes."""
        shift, scale = centre_and_spread(codes)
        sample = (codes[self.rng.permutation(len(codes))[:MAX_ROWS]] - shift) / scale
        count, places = self.log_weights.shape
        whitening, clusters = choose(self.spec, sample, count, places, self.rng)
        points, log_weights = np.zeros(self.points.shape), np.full(self.log_weights.shape, UNUSED)
        for cluster, (means, weights) in enumerate(clusters):
            points[cluster, : len(means)], log_weights[cluster, : len(means)] = means @ whitening, np.log(weights)
        self.set_weights([shift, whitening / scale, points, log_weights])

    def probabilities(self, z: Tensor) -> Tensor:
        """Return each cluster's posterior probability."""
        products = ops.einsum("id,kpd->ikp", (z - self.shift) @ self.whitening, self.points)
        log_joint = self.log_weights + products - ops.sum(ops.square(self.points), axis=2) / 2
        return ops.softmax(ops.logsumexp(log_joint, axis=2))

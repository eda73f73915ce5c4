"""The Keras side of the discriminator."""

import keras
import numpy as np

from deepcluster_core import Context, Tensor
from deepcluster_core.toolkit import centre_and_spread
from deepcluster_core.toolkit.layers import DenseStack


class Critic(keras.Layer):
    """Standardises a code, and maps it to one logit."""

    def __init__(self, hidden: list[int], context: Context) -> None:
        super().__init__()
        self.shift = self.add_weight(shape=(context.code_size,), initializer="zeros", trainable=False)
        self.scale = self.add_weight(shape=(), initializer="ones", trainable=False)
        self.stack = DenseStack((context.code_size,), hidden, (), ["leaky_relu"] * len(hidden) + ["linear"], context)
        self.built = True

    def fit(self, codes: np.ndarray, labels: np.ndarray | None = None) -> None:
        """Learn the codes' centre and spread."""
        shift, scale = centre_and_spread(codes)
        self.shift.assign(shift)
        self.scale.assign(scale)

    def call(self, z: Tensor, training: bool = False) -> Tensor:
        """Return a logit per code."""
        return self.stack((z - self.shift) / self.scale, training=training)

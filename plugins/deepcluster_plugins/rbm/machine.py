"""One restricted Boltzmann machine."""

from typing import Any

import keras
import numpy as np
from keras import ops

from deepcluster_core import Tensor

from .units import BINARY, Unit


class Rbm(keras.Layer):
    """E(v, h) = -a.v - b.h - v.W.h, plus the units' own energies."""

    def __init__(self, visible: Unit, hidden: Unit, data_mean: np.ndarray, width: int, seed: int) -> None:
        super().__init__()
        self.visible, self.hidden = visible, hidden
        small = keras.initializers.RandomNormal(stddev=0.01, seed=seed)
        self.kernel = self.add_weight(shape=(len(data_mean), width), initializer=small)
        self.visible_bias = self.add_weight(shape=data_mean.shape, initializer="zeros")
        self.hidden_bias = self.add_weight(shape=(width,), initializer="zeros")
        # Start at the data's mean, or the hidden units spend their first epochs on it.
        share = data_mean.clip(1e-3, 1 - 1e-3)
        self.visible_bias.assign(np.log(share / (1 - share)) if visible is BINARY else data_mean)
        self.built = True

    def up(self, v: Tensor) -> Tensor:
        """Return the hidden units' input."""
        return v @ self.kernel + self.hidden_bias

    def down(self, h: Tensor) -> Tensor:
        """Return the visible units' input."""
        return ops.einsum("nh,vh->nv", h, self.kernel) + self.visible_bias

    def gibbs(self, hidden_input: Tensor, seed: Any, sample_visible: bool) -> Tensor:
        """Sample the hidden units from their input, and return a visible sample or the visible mean."""
        visible_input = self.down(self.hidden.sample(hidden_input, seed))
        return self.visible.sample(visible_input, seed) if sample_visible else self.visible.mean(visible_input)

    def free_energy(self, v: Tensor) -> Tensor:
        """Return F(v), where p(v) is proportional to exp(-F(v))."""
        own = ops.sum(self.visible.own_energy(v) - v * self.visible_bias, axis=1)
        return own - ops.sum(self.hidden.log_partition(self.up(v)), axis=1)

"""Some of a part's dense layers, as a part of their own."""

from typing import Any

import keras
from keras import ops

from deepcluster_core import Tensor


class Slice(keras.Layer):
    """Shares its weights with the whole, so training it trains the whole."""

    def __init__(self, whole: Any, start: int, stop: int, shape: tuple[int, ...] | None = None) -> None:
        super().__init__()
        self.dense_layers, self.activations = list(whole.dense_layers)[start:stop], whole.activations[start:stop]
        self.result_shape = shape or (self.dense_layers[-1].units,)
        self.built = True

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        """Apply the layers and their activations."""
        x = ops.reshape(x, (x.shape[0], -1))
        for layer, activation in zip(self.dense_layers, self.activations, strict=True):
            x = keras.activations.get(activation)(layer(x))
        return ops.reshape(x, (-1, *self.result_shape))

"""The Keras side of the variational encoder."""

from typing import Any

import keras
from keras import ops

from deepcluster_core import Tensor
from deepcluster_core.toolkit.layers import DenseStack

FIRST_LOG_VARIANCE = -4.0  # a variance of 1 would drown the pretrained codes
LOG_VARIANCE_RANGE = (-20.0, 10.0)


class VariationalStack(DenseStack):
    """A second linear layer, beside the last, gives the logarithm of the variance."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        inputs, units = self.dense_layers[-1].kernel.shape
        start = keras.initializers.Constant(FIRST_LOG_VARIANCE)
        self.spread = keras.layers.Dense(units, kernel_initializer="zeros", bias_initializer=start)
        self.spread.build((None, inputs))

    def posterior(self, x: Tensor, training: bool = False) -> tuple[Tensor, Tensor]:
        """Return the mean and the logarithm of the variance."""
        hidden = ops.cast(self.hidden(x, training), "float32")
        mean = keras.activations.get(self.activations[-1])(self.dense_layers[-1](hidden))
        return mean, ops.clip(self.spread(hidden), *LOG_VARIANCE_RANGE)

"""Keras layers that several parts are made of. Import this inside `build`."""

import itertools
import math
from collections.abc import Sequence

import keras
from keras import ops

from deepcluster_core.errors import InputError
from deepcluster_core.interfaces.model import Context
from deepcluster_core.interfaces.spec import Tensor

__all__ = ["DenseStack"]

MAX_WEIGHTS = 500_000_000


class DenseStack(keras.Layer):
    """Dense layers between two shapes. `activations` names what follows each, the last one too.

    It is seeded, trains in mixed precision where the recipe asks, and has the abilities `dense_layers` and `logits`.
    """

    def __init__(
        self,
        input_shape: tuple[int, ...],
        hidden: Sequence[int],
        output_shape: tuple[int, ...],
        activations: Sequence[str],
        context: Context,
        dropout: float = 0.0,
        unit_length: bool = False,
    ) -> None:
        super().__init__()
        sizes = list(itertools.pairwise([math.prod(input_shape), *hidden, math.prod(output_shape)]))
        count = sum(inputs * units for inputs, units in sizes)
        if count > MAX_WEIGHTS:
            raise InputError(
                f"These layers have {count:,} weights, and the limit is {MAX_WEIGHTS:,}. Make them narrower."
            )
        self.inputs, self.result_shape, self.activations = sizes[0][0], output_shape, tuple(activations)
        self.dense_layers = []
        for inputs, units in sizes:
            layer = keras.layers.Dense(units, kernel_initializer=keras.initializers.GlorotUniform(context.seed()))
            layer.build((None, inputs))
            self.dense_layers.append(layer)
        self.dropout = keras.layers.Dropout(dropout, seed=context.seed(), autocast=False)
        self.unit_length = unit_length
        self.training_dtype = context.training_dtype
        self.built = True

    def hidden(self, x: Tensor, training: bool = False) -> Tensor:
        """Return what the last layer reads."""
        x = ops.cast(ops.reshape(x, (-1, self.inputs)), self.training_dtype if training else "float32")
        for layer, activation in zip(self.dense_layers[:-1], self.activations, strict=False):
            x = keras.activations.get(activation)(_linear(layer, x))
            x = self.dropout(x, training=training)
        return x

    def logits(self, x: Tensor, training: bool = False) -> Tensor:
        """Return the output before its activation."""
        x = _linear(self.dense_layers[-1], self.hidden(x, training))
        return ops.reshape(ops.cast(x, "float32"), (-1, *self.result_shape))

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        """Return the output."""
        output = keras.activations.get(self.activations[-1])(self.logits(x, training))
        return ops.normalize(output, axis=-1) if self.unit_length else output

    def as_keras(self, x: Tensor) -> Tensor:
        """Do the same to a symbolic tensor, with Keras's own layers."""
        x = keras.layers.Reshape((self.inputs,))(x)
        for layer, activation in zip(self.dense_layers, self.activations, strict=True):
            x = keras.layers.Activation(activation)(layer(x))
        x = keras.layers.Reshape(self.result_shape)(x)
        return keras.layers.UnitNormalization()(x) if self.unit_length else x

    def compute_output_shape(self, input_shape: tuple[int, ...]) -> tuple[int, ...]:
        """Spare Keras a trial call."""
        return (input_shape[0], *self.result_shape)


def _linear(layer: keras.layers.Dense, x: Tensor) -> Tensor:
    """Apply a dense layer in the type of its input."""
    return ops.matmul(x, ops.cast(layer.kernel, x.dtype)) + ops.cast(layer.bias, x.dtype)

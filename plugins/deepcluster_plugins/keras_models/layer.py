"""Fitting a user's model between the shapes that a run has."""

import logging
import math
from typing import Any

import keras
from keras import ops

from deepcluster_core import Context, InputError, Tensor

log = logging.getLogger("deepcluster")

Shape = tuple[int, ...]


class Wrapped(keras.Layer):
    """Rows are reshaped, so 28 x 28, 28 x 28 x 1 and 784 are all the same. Without `gives`, the output is flat."""

    def __init__(self, model: Any, role: str, gets: Shape, gives: Shape | None, context: Context) -> None:
        super().__init__()
        self.model, self.takes = model, _input_shape(model, role, gets)
        try:
            output = model(keras.Input(self.takes))
        except ValueError as error:
            raise InputError(f"The Keras {role} cannot take the shape {gets}: {error}") from None
        if not hasattr(output, "shape"):
            raise InputError(f"The Keras {role} has several outputs, and needs one.")
        size = math.prod(output.shape[1:])
        if gives and size != math.prod(gives):
            raise InputError(f"The Keras {role} returns the shape {output.shape[1:]}, and the rows have {gives}.")
        self.gives = gives or (size,)

        if any(weight.regularizer for weight in model.trainable_weights):
            log.warning(f"The Keras {role}'s regularizers have no effect here. Give its update a weight_decay.")
        for variable in model.variables:
            if variable.name == "seed_generator_state":  # of dropout, which would differ from run to run
                variable.assign(ops.convert_to_tensor([context.seed(), 0], variable.dtype))
        self.built = True

    def call(self, x: Tensor, training: bool = False) -> Tensor:
        """Return the model's output."""
        output = self.model(ops.reshape(x, (-1, *self.takes)), training=training)
        return ops.reshape(ops.cast(output, "float32"), (-1, *self.gives))

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        """Spare Keras a trial call."""
        return (input_shape[0], *self.gives)

    def as_keras(self, x: Tensor) -> Tensor:
        """Apply the model between two of Keras's own layers."""
        return keras.layers.Reshape(self.gives)(self.model(keras.layers.Reshape(self.takes)(x)))


def _input_shape(model: Any, role: str, given: Shape) -> Shape:
    inputs = getattr(model, "inputs", None)
    if not inputs:  # a subclass of Model does not say
        return given
    if len(inputs) > 1:
        raise InputError(f"The Keras {role} has {len(inputs)} inputs, and needs one.")
    own = tuple(inputs[0].shape[1:])
    if None in own:
        return given + (1,) * (len(own) - len(given))
    sides = [[size for size in shape if size > 1] for shape in (own, given)]
    if math.prod(own) != math.prod(given) or (sides[0] != sides[1] and min(map(len, sides)) > 1):
        what = "preprocessed rows" if role == "encoder" else "embeddings"
        raise InputError(f"The Keras {role} takes the shape {own}, and the {what} have {given}.")
    return own

"""A layer that runs with Keras or without it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from deepcluster_core.interfaces.model import Context
from deepcluster_core.toolkit import numpy_ops


class PortableLayer:
    """A part's layer whose arithmetic is written once, with `self.ops`.

    That is `keras.ops` in a run with a network, where gradients pass through the layer. In any other run it is NumPy
    under the same names: NumPy's own functions, and `relu`, `softmax`, `log_softmax`, `logsumexp`, `one_hot`, `inv`,
    `cholesky`, `solve_triangular`, `cast`, `stop_gradient`, `convert_to_tensor` and `convert_to_numpy`.
    Let the part's `needs_keras` return False. An encoder also defines `__call__(x, training=False)`.
    """

    def __init__(self, context: Context) -> None:
        self.uses_keras = context.uses_keras
        self.ops: Any = numpy_ops
        if self.uses_keras:
            from keras import ops

            self.ops = ops
        self.weights: list[Any] = []
        self.trainable_weights: list[Any] = []

    @property
    def variables(self) -> list[Any]:
        """All that a checkpoint keeps of it."""
        return self.weights

    def add_weight(self, values: Any, trainable: bool = False) -> Any:
        """Return a new float32 weight, which starts with these values. It has `assign(values)` and `numpy()`."""
        weight: Any = np.array(values, np.float32)
        if self.uses_keras:
            from keras import Variable

            weight = Variable(weight, trainable=trainable)
        else:
            weight = weight.view(_Weight)
        self.weights.append(weight)
        if trainable:
            self.trainable_weights.append(weight)
        return weight

    def get_weights(self) -> list[np.ndarray]:
        """Return every weight's values, in the order of their creation."""
        return [weight.numpy() for weight in self.weights]

    def set_weights(self, arrays: Sequence[np.ndarray]) -> None:
        """Assign to every weight, in that order."""
        for weight, values in zip(self.weights, arrays, strict=True):
            weight.assign(values)


class _Weight(np.ndarray):
    """An array with the two methods of a Keras variable that the engine calls."""

    def assign(self, values: Any) -> None:
        if np.shape(values) != self.shape:
            raise ValueError(f"a weight of the shape {self.shape} cannot take values of the shape {np.shape(values)}")
        self[...] = values

    def numpy(self) -> np.ndarray:
        return np.array(self)

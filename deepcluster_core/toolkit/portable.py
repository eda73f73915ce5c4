"""A layer that runs with Keras or without it."""

import functools
import importlib
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from deepcluster_core.interfaces.model import Context
from deepcluster_core.toolkit import numpy_ops


class PortableLayer:
    """A part's layer whose arithmetic is written once, with `self.ops`.

    That is `keras.ops` in a run with a network, where gradients pass through the layer. In any other run it is NumPy
    under the same names: NumPy's own functions, and `relu`, `softmax`, `log_softmax`, `logsumexp`, `one_hot`, `inv`,
    `cholesky`, `solve_triangular`, `cast`, `stop_gradient`, `convert_to_tensor` and `convert_to_numpy`.
    Beside a network the layer is a `keras.Layer` too. Its `__init__` has to take the context.
    Let the part's `needs_keras` return False. An encoder also defines `call(x, training=False)`.
    """

    def __new__(cls, *arguments: Any, **options: Any) -> Self:
        """Give the class its second base, which keeps the weights: Keras's layer, or one of NumPy arrays."""
        [context] = [one for one in (*arguments, *options.values()) if isinstance(one, Context)]
        layer: Any = cls
        return super().__new__(_with_its_base(layer, context.uses_keras))

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.uses_keras = context.uses_keras
        self.ops: Any = importlib.import_module("keras.ops") if self.uses_keras else numpy_ops
        self.built = True

    def new_weight(self, values: Any, trainable: bool = False) -> Any:
        """Return a new float32 weight, which starts with these values. It has `assign(values)` and `numpy()`."""
        layer: Any = self  # with its second base
        weight = layer.add_weight(shape=np.shape(values), initializer="zeros", trainable=trainable)
        weight.assign(np.asarray(values, np.float32))
        return weight


@functools.cache
def _with_its_base(layer: type, uses_keras: bool) -> Any:
    base = importlib.import_module("keras").Layer if uses_keras else _NumpyLayer
    if issubclass(layer, base):
        return layer
    name = layer.__name__.lstrip("_")  # TensorFlow refuses a layer whose name begins so
    return type(name, (layer, base), {"__module__": layer.__module__})


class _NumpyLayer:
    """What the engine uses of a Keras layer."""

    def __init__(self) -> None:
        self.trainable_weights: list[_Weight] = []
        self.non_trainable_weights: list[_Weight] = []

    def __call__(self, *inputs: Any, **options: Any) -> Any:
        return self.call(*inputs, **options)  # type: ignore[attr-defined]

    @property
    def weights(self) -> list[_Weight]:
        return self.trainable_weights + self.non_trainable_weights  # in Keras's order

    variables = weights

    def add_weight(self, shape: tuple[int, ...], initializer: str, trainable: bool) -> _Weight:
        weight = np.zeros(shape, np.float32).view(_Weight)
        (self.trainable_weights if trainable else self.non_trainable_weights).append(weight)
        return weight

    def get_weights(self) -> list[np.ndarray]:
        return [weight.numpy() for weight in self.weights]

    def set_weights(self, arrays: Sequence[np.ndarray]) -> None:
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

"""Kinds of unit. A unit in the state s with the input x has the energy `own_energy(s) - x * s`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import keras
from keras import ops

from deepcluster_core import Tensor


@dataclass(frozen=True)
class Unit:
    """A unit's distribution, as functions of its total input."""

    mean: Callable[[Tensor], Tensor]
    sample: Callable[[Tensor, Any], Tensor]
    log_partition: Callable[[Tensor], Tensor]
    """Up to a constant. Its derivative is the mean."""
    own_energy: Callable[[Tensor], Tensor]


def _coin(x: Tensor, seed: Any) -> Tensor:
    return ops.cast(keras.random.uniform(x.shape, seed=seed) < ops.sigmoid(x), "float32")


def _noisy(x: Tensor, seed: Any) -> Tensor:
    return x + keras.random.normal(x.shape, seed=seed)


def _noisy_rectified(x: Tensor, seed: Any) -> Tensor:
    return ops.relu(x + ops.sqrt(ops.sigmoid(x)) * keras.random.normal(x.shape, seed=seed))


def _half_square(x: Tensor) -> Tensor:
    return ops.square(x) / 2


BINARY = Unit(ops.sigmoid, _coin, ops.softplus, ops.zeros_like)
GAUSSIAN = Unit(lambda x: x, _noisy, _half_square, _half_square)
# Nair and Hinton's (2010) approximation. Unlike the other two, it has no exact energy.
RECTIFIED = Unit(ops.relu, _noisy_rectified, lambda x: _half_square(ops.relu(x)), _half_square)

BY_ACTIVATION = {"sigmoid": BINARY, "linear": GAUSSIAN, "relu": RECTIFIED}

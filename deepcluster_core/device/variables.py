"""Copying values out of variables, and back in."""

from collections.abc import Sequence
from typing import Any

import numpy as np


def values_of(variables: Sequence[Any]) -> list[np.ndarray]:
    """Return copies of the variables' values."""
    return [np.array(variable.numpy()) for variable in variables]


def assign(variables: Sequence[Any], values: Sequence[Any]) -> None:
    """Give each variable its value."""
    for variable, value in zip(variables, values, strict=True):
        variable.assign(value)

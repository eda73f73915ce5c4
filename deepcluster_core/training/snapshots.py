"""State as plain data, from which a stage can go on."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

Snapshot = dict[str, Any]
"""Whatever JSON can hold, with arrays among it."""
Offer = Callable[[Callable[[], Snapshot]], None]
"""Called wherever training could go on from. It takes the snapshot only if one is due."""


def values_of(variables: Sequence[Any]) -> list[np.ndarray]:
    """Return copies of the variables' values."""
    return [np.array(variable.numpy()) for variable in variables]


def assign(variables: Sequence[Any], values: Sequence[Any]) -> None:
    """Give each variable its value."""
    for variable, value in zip(variables, values, strict=True):
        variable.assign(value)

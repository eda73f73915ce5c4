"""Lengths and distances."""

import math
from typing import Any

import numpy as np

from deepcluster_core.data.rows import chunks
from deepcluster_core.errors import RunError
from deepcluster_core.interfaces.spec import Tensor


def squared_distances(a: Tensor, b: Tensor = None, ops: Any = np) -> Tensor:
    """Return |a - b|^2 for each row of `a` (down) and of `b` (across), or without `b` among the rows of `a`.

    For tensors, pass `keras.ops`. Rounding can leave a distance slightly below 0.
    """
    a_squares = ops.sum(ops.square(a), axis=1)
    if b is None:
        b, b_squares = a, a_squares
    else:
        b_squares = ops.sum(ops.square(b), axis=1)
    return a_squares[:, None] + b_squares - 2 * a @ ops.transpose(b)


def unit_length(rows: np.ndarray) -> np.ndarray:
    """Scale flat rows to length 1. A row of zeros stays."""
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-12)


def centre_and_spread(codes: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the codes' mean, and one standard deviation for all their dimensions. Refuse codes that are all alike."""
    centre = codes.mean(axis=0, dtype=np.float64)
    squares = sum(np.square(codes[rows] - centre).sum() for rows in chunks(codes))
    spread = math.sqrt(squares / codes.size)
    if not 0 < spread < math.inf:
        raise RunError("The encoder collapsed: it gives every row the same code, so nothing can be fitted to them.")
    return centre, spread

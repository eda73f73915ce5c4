"""What kind of data an array is, for the choice of a default recipe."""

import math

import numpy as np

from deepcluster_core.data.rows import Rows, dense, form_of, sample

LARGEST_SMALL_IMAGE = 64
SMALLEST_SIDE = 8
WIDE = 32
ALIKE = 3  # the most that the middle half of the columns' ranges may differ, as a factor
WIDEST_TABLE = 2_000
SAMPLED_ROWS = 1_000


def kind_of_rows(x: Rows) -> str:
    """Return "images", "photos", "embeddings" (many columns in one unit) or "table"."""
    if (sides := [size for size in x.shape[1:] if size > 1])[1:] and min(sides[:2]) >= SMALLEST_SIDE:
        return "images" if max(sides[:2]) <= LARGEST_SMALL_IMAGE else "photos"
    if x.ndim > 2 or (x.shape[1] > WIDEST_TABLE and form_of(x) == "sparse"):
        return "embeddings"
    rows = dense(sample(x, SAMPLED_ROWS, np.random.default_rng(0))).astype(np.float64)
    if _flattened_images(rows):
        return "images"
    return "embeddings" if x.shape[1] > WIDEST_TABLE or in_one_unit(rows) else "table"


def in_one_unit(rows: np.ndarray) -> bool:
    """Tell whether these are many columns of like range, which scaling one by one would only fill with noise."""
    ranges = np.ptp(rows, axis=0)
    if np.count_nonzero(ranges) < WIDE:
        return False
    low, high, top = np.percentile(ranges[ranges > 0], [25, 75, 100])
    return bool(high <= ALIKE * low and top <= ALIKE**2 * high) or _flattened_images(rows)


def _flattened_images(rows: np.ndarray) -> bool:
    """In a square image, a pixel is like the one beside it and the one below, and unlike one half a line away."""
    side = math.isqrt(rows.shape[1])
    if side**2 != rows.shape[1] or not SMALLEST_SIDE <= side <= LARGEST_SMALL_IMAGE:
        return False
    centred = rows - rows.mean(axis=0)
    beside, below, apart = (np.sum(centred[:, step:] * centred[:, :-step]) for step in (1, side, side // 2))
    return bool(min(beside, below) > max(apart, 0) + 0.1 * np.sum(centred**2))

"""What kind of data an array is, for the choice of a default recipe."""

import math

import numpy as np

from deepcluster_core.data.images import SMALLEST_SIDE, as_image, has_a_plain_ground, is_image
from deepcluster_core.data.rows import Rows, dense, form_of, sample

LARGEST_SMALL_IMAGE = 64
"""In pixels a side. Larger images are of the kind "photos"."""
WIDE = 32
"""From this many values on, a row counts as wide."""
ALIKE = 3  # the most that the middle half of the columns' ranges may differ, as a factor
WIDEST_TABLE = 2_000
NARROW = 24  # pixels
SAMPLED_ROWS = 1_000
SAMPLED_IMAGES = 200
SMALLEST_PHOTOGRAPH = 24  # pixels a side


def kind_of_rows(x: Rows) -> str:
    """Guess an array's kind: "images", "photos", "embeddings" (many columns in one unit) or "table"."""
    shape = x.shape[1:]
    if x.ndim > 2:
        kind = _kind_of_shape(shape)
        return "photos" if kind == "images" and _small_photographs(x) else kind
    is_very_wide = shape[0] > WIDEST_TABLE
    if is_very_wide and form_of(x) == "sparse":
        return "embeddings"
    rows = dense(sample(x, SAMPLED_ROWS, np.random.default_rng(0))).astype(np.float64)
    if _flattened_images(rows):
        return "images"
    return "embeddings" if is_very_wide or in_one_unit(rows) else "table"


def in_one_unit(rows: np.ndarray) -> bool:
    """Tell whether these are many columns of like range, which scaling one by one would only fill with noise."""
    ranges = np.ptp(rows, axis=0)
    if np.count_nonzero(ranges) < WIDE:
        return False
    low, high, top = np.percentile(ranges[ranges > 0], [25, 75, 100])
    are_alike = high <= ALIKE * low and top <= ALIKE**2 * high
    return bool(are_alike) or _flattened_images(rows)


def _kind_of_shape(shape: tuple[int, ...]) -> str:
    is_flat = max(shape) == math.prod(shape)
    if is_flat or not is_image(shape):
        return "embeddings"
    height, width, _ = as_image(shape)
    is_a_strip = min(height, width) < NARROW and max(height, width) > 4 * min(height, width)  # such as steps x channels
    if min(height, width) < SMALLEST_SIDE or is_a_strip:
        return "embeddings"
    return "images" if max(height, width) <= LARGEST_SMALL_IMAGE else "photos"


def _small_photographs(x: np.ndarray) -> bool:
    """Photographs are in colour, and fill their frames. Handwriting and icons lie on a plain ground."""
    height, width, channels = as_image(x.shape[1:])
    if channels != 3 or min(height, width) < SMALLEST_PHOTOGRAPH or x.min() < 0 or x.max() > 255:
        return False
    images = sample(x, SAMPLED_IMAGES, np.random.default_rng(0)).reshape(-1, height, width, 3).astype(np.float32)
    is_in_colour = np.ptp(images, axis=3).mean() > 0.02 * np.ptp(images)
    return bool(is_in_colour) and not has_a_plain_ground(images)


def _flattened_images(rows: np.ndarray) -> bool:
    """In a square image, a pixel is like the one beside it and the one below, and unlike one half a line away."""
    side, _, _ = as_image(rows.shape[1:])
    if not is_image(rows.shape[1:]) or side > LARGEST_SMALL_IMAGE:
        return False
    centred = rows - rows.mean(axis=0)
    beside, below, apart = (np.sum(centred[:, step:] * centred[:, :-step]) for step in (1, side, side // 2))
    # A series with a period of one line passes that too, but runs on smoothly from each line's end to the next.
    across_ends = (side + 1) * np.sum(centred[:, side::side] * centred[:, side - 1 : -1 : side])
    return bool(across_ends < 0.7 * beside and min(beside, below) > max(apart, 0) + 0.1 * np.sum(centred**2))

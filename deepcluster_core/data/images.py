"""Whether rows are images, and of what shape."""

import math

import numpy as np

from deepcluster_core.errors import InputError

SMALLEST_SIDE = 8  # of a square that a flat row is taken for
MOST_CHANNELS = 4
PEEKED_IMAGES = 200
EVEN = 0.03  # of the images' range: how far a pixel of the ground may be from the border's median
PLAIN_BORDER = 0.45  # the share of the border that has to be ground


def as_image(shape: tuple[int, ...]) -> tuple[int, int, int]:
    """Return a row's height, width and channels. A flat row is a square if it can be, or else one line of pixels."""
    match [size for size in shape if size > 1] or [1]:
        case [size]:
            side = math.isqrt(size)
            is_square = side >= SMALLEST_SIDE and side**2 == size
            return (side, side, 1) if is_square else (1, size, 1)
        case [height, width]:
            return (height, width, 1)
        case [height, width, channels] if not height <= MOST_CHANNELS < channels:
            return (height, width, channels)
    raise InputError(
        f"Rows of the shape {shape} are not images of height x width x channels. "
        "If the channels come first, save numpy.moveaxis(x, 1, -1)."
    )


def is_image(shape: tuple[int, ...]) -> bool:
    """Tell whether a row of this shape can be read as an image of more than one line."""
    try:
        height, _, _ = as_image(shape)
    except InputError:
        return False
    return height > 1


def is_grey_or_rgb(shape: tuple[int, ...]) -> bool:
    """Tell whether a row of this shape is an image that a screen can show."""
    return is_image(shape) and as_image(shape)[2] in {1, 3}


def has_a_plain_ground(x: np.ndarray) -> bool:
    """Tell whether these images mostly show a shape on an even background, as handwriting and icons do."""
    some = x[:: len(x) // PEEKED_IMAGES + 1]
    images = some.reshape(-1, *as_image(x.shape[1:])).astype(np.float32)
    border = border_of(images)
    offsets = np.abs(border - np.median(border, axis=1, keepdims=True)).max(axis=2)
    return bool(np.median(np.mean(offsets <= EVEN * np.ptp(images), axis=1)) >= PLAIN_BORDER)


def border_of(images: np.ndarray) -> np.ndarray:
    """Return the outermost pixels of rows x height x width x channels, as rows x pixels x channels."""
    return np.concatenate([images[:, 0], images[:, -1], images[:, :, 0], images[:, :, -1]], axis=1)

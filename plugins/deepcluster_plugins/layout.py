"""Reading a row's shape as that of an image."""

import math

from deepcluster_core import InputError

SMALLEST_SIDE = 8


def as_image(shape: tuple[int, ...]) -> tuple[int, int, int]:
    """Return a height, a width and channels. A flat row is a square if it can be, and otherwise one line of pixels."""
    match [size for size in shape if size > 1] or [1]:
        case [size]:
            side = math.isqrt(size)
            return (side, side, 1) if side >= SMALLEST_SIDE and side**2 == size else (1, size, 1)
        case [height, width]:
            return (height, width, 1)
        case [height, width, channels] if not height <= 4 < channels:
            return (height, width, channels)
    raise InputError(
        f"Rows of the shape {shape} are not images of height x width x channels. "
        "If the channels come first, save numpy.moveaxis(x, 1, -1)."
    )

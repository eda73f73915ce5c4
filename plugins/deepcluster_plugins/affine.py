"""Random affine changes to images."""

import math
from typing import Any

from pydantic import Field

from deepcluster_core import Augmentation, InputError, Share, Tensor
from deepcluster_core.toolkit import as_image, is_image


class Affine(Augmentation):
    """Rotate, shear, scale and shift each image about its centre, by amounts drawn evenly up to these limits."""

    name = "affine"

    rotation: float = Field(default=10.0, ge=0, le=180)
    """In degrees, either way."""
    shear: float = Field(default=0.0, ge=0, le=1)
    """The sideways slant, as a slope."""
    scale: Share = 0.0
    """The share by which the width and the height each grow or shrink."""
    shift: Share = 0.1
    """As a share of the width and of the height."""

    def check_data(self, x: Any) -> None:
        """Turning a table's row would mix its columns."""
        as_image(x.shape[1:])  # which has advice for channels that come first
        if not is_image(x.shape[1:]):
            raise InputError(f"'affine' changes images, and these rows have the shape {x.shape[1:]}. Remove it.")

    def apply(self, x: Tensor, seed: Any) -> Tensor:
        """Return the changed images. What comes in from outside repeats the edge."""
        import keras
        from keras import ops

        height, width, channels = as_image(tuple(x.shape[1:]))
        limits = [math.radians(self.rotation), self.shear, self.scale, self.scale, self.shift, self.shift]
        draws = keras.random.uniform((len(limits), x.shape[0]), -1, 1, seed=seed)
        angle, shear, wider, taller, right, down = (draws[at] * limit for at, limit in enumerate(limits))
        cos, sin = ops.cos(angle), ops.sin(angle)
        # An output pixel at (u, v) from the centre reads the input at (a u + b v, c u + d v), and the shift.
        a, b = cos / (1 + wider), (shear * cos - sin) / (1 + taller)
        c, d = sin / (1 + wider), (shear * sin + cos) / (1 + taller)
        u, v = (width - 1) / 2, (height - 1) / 2
        across, along = u - a * u - b * v + right * width, v - c * u - d * v + down * height
        transforms = ops.stack([a, b, across, c, d, along, 0 * a, 0 * a], axis=1)
        images = ops.reshape(x, (-1, height, width, channels))
        moved = ops.image.affine_transform(images, transforms, fill_mode="nearest", data_format="channels_last")
        return ops.reshape(moved, x.shape)

"""Removing the slant of handwriting, and of other shapes on a plain ground."""

from typing import Any

import numpy as np

from deepcluster_core import Rows, State, Transform
from deepcluster_core.toolkit import as_image, border_of, has_a_plain_ground

MAX_SLANT = 1.5


class Upright(Transform):
    """Move each image's ink to the middle, and shear away its slant. Ink is what differs from the border's colour."""

    name = "upright"

    always: bool = True
    """False leaves the images as they are unless they lie on a plain ground. Elsewhere there is no ink to go by."""

    def fit(self, x: Rows, labels: np.ndarray | None) -> State:
        """Note if the images do not suit it."""
        return {} if self.always or has_a_plain_ground(x) else {"unsuited": np.array(True)}

    def apply(self, x: Any, state: State) -> np.ndarray:
        """Return the moved images. What comes in from outside repeats the edge."""
        from scipy.ndimage import affine_transform

        if "unsuited" in state:
            return x
        images = x.reshape(-1, *as_image(x.shape[1:]))
        ink = np.abs(images - np.median(border_of(images), axis=1)[:, None, None]).sum(axis=3) + 1e-9
        ink /= ink.sum(axis=(1, 2), keepdims=True)
        middle = (np.array(ink.shape[1:]) - 1) / 2
        places = np.indices(ink.shape[1:]).reshape(2, -1) - middle[:, None]
        down, across, squares, products = np.vstack([places, places[0] * places]) @ ink.reshape(len(x), -1).T
        slants = ((products - down * across) / (squares - down**2 + 1e-3)).clip(-MAX_SLANT, MAX_SLANT)
        moved = np.empty(images.shape, np.float32)
        for row, channel in np.ndindex(len(x), images.shape[3]):
            matrix = np.array([[1, 0, down[row]], [slants[row], 1, across[row] - slants[row] * middle[0]]])
            moved[row, ..., channel] = affine_transform(images[row, ..., channel], matrix, order=1, mode="nearest")
        return moved.reshape(x.shape)

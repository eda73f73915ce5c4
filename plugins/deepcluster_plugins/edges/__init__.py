"""Transforms under which images of one shape come out alike, for finding neighbours."""

from typing import Any

import numpy as np
from pydantic import Field

from deepcluster_core import Rows, Spec, State, Transform, hookimpl
from deepcluster_plugins.layout import as_image
from deepcluster_plugins.projection import unit_length

BLUR = 0.6  # in pixels: without it, a slanted edge is a staircase
MAX_SLANT = 1.5


class Edges(Transform):
    """Histograms of the gradient's direction on a grid. A stroke that moves or thickens hardly changes them."""

    name = "edges"

    cells: int = Field(default=7, ge=1, le=32)
    """The grid's side."""
    directions: int = Field(default=8, ge=2, le=36)
    """Bins around the full circle."""

    def fit(self, x: Rows, labels: np.ndarray | None) -> State:
        """There is nothing to learn."""
        return {}

    def apply(self, x: Any, state: State) -> np.ndarray:
        """Return the roots of the histograms, scaled to length 1. Each channel adds its own edges."""
        from scipy.ndimage import correlate1d, gaussian_filter

        height, width, channels = as_image(x.shape[1:])
        images = x.reshape(-1, height, width, channels).transpose(0, 3, 1, 2).astype(np.float32)
        images = gaussian_filter(images, BLUR, axes=(2, 3))
        down, across = (correlate1d(images, [-1, 0, 1], axis) for axis in (2, 3))
        strength, turn = np.hypot(down, across), np.arctan2(down, across) * (self.directions / (2 * np.pi))
        rows, columns, histograms = self._pooling(height), self._pooling(width), []
        for direction in range(self.directions):
            away = np.abs(turn - direction)
            share = (1 - np.minimum(away, np.abs(self.directions - away))).clip(0)
            histograms.append(rows @ (strength * share).sum(axis=1) @ columns.T)
        return unit_length(np.sqrt(np.stack(histograms, axis=1)).reshape(len(x), -1))

    def _pooling(self, pixels: int) -> np.ndarray:
        """Return each pixel's weight in each cell: a Gaussian, half a cell wide."""
        offsets = (np.arange(pixels) + 0.5) * self.cells / pixels - (np.arange(self.cells)[:, None] + 0.5)
        return np.exp(-2 * np.square(offsets), dtype=np.float32)


class Upright(Transform):
    """Move each image's ink to the middle, and shear away its slant. Ink is what differs from the border's colour."""

    name = "upright"

    def fit(self, x: Rows, labels: np.ndarray | None) -> State:
        """There is nothing to learn."""
        return {}

    def apply(self, x: Any, state: State) -> np.ndarray:
        """Return the moved images. What comes in from outside repeats the edge."""
        from scipy.ndimage import affine_transform

        images = x.reshape(-1, *as_image(x.shape[1:]))
        border = np.concatenate([images[:, 0], images[:, -1], images[:, :, 0], images[:, :, -1]], axis=1)
        ink = np.abs(images - np.median(border, axis=1)[:, None, None]).sum(axis=3) + 1e-9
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


@hookimpl
def deepcluster_components() -> list[type[Spec]]:
    return [Edges, Upright]

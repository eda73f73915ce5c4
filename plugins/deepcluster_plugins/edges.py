"""Describing an image by where its edges lie, and which way they face."""

from typing import Any

import numpy as np
from pydantic import Field

from deepcluster_core import Rows, State, Transform
from deepcluster_core.toolkit import as_image, unit_length

BLUR = 0.6  # in pixels: without it, a slanted edge is a staircase


class Edges(Transform):
    """Histograms of the gradient's direction on a grid. A stroke that moves or thickens hardly changes them.

    A colour image also gets each cell's hue. Brightness alone does not show.
    """

    name = "edges"

    cells: int = Field(default=7, ge=1, le=32)
    """The grid's side."""
    directions: int = Field(default=8, ge=2, le=36)
    """Bins around the full circle."""
    smallest: int = Field(default=1, ge=1)
    """Images with fewer pixels a side have no edges to speak of, and are only flattened."""

    def fit(self, x: Rows, labels: np.ndarray | None) -> State:
        """There is nothing to learn."""
        return {}

    def apply(self, x: Any, state: State) -> np.ndarray:
        """Return the roots of the histograms, scaled to length 1. Each channel adds its own edges."""
        from scipy.ndimage import correlate1d, gaussian_filter

        height, width, channels = as_image(x.shape[1:])
        if min(height, width) < self.smallest:
            return x.reshape(len(x), -1)
        images = x.reshape(-1, height, width, channels).transpose(0, 3, 1, 2).astype(np.float32)
        images = gaussian_filter(images, BLUR, axes=(2, 3))
        down, across = (correlate1d(images, [-1, 0, 1], axis) for axis in (2, 3))
        strength, turn = np.hypot(down, across), np.arctan2(down, across) * (self.directions / (2 * np.pi))
        rows, columns, histograms = self._pooling(height), self._pooling(width), []
        for direction in range(self.directions):
            away = np.abs(turn - direction)
            share = (1 - np.minimum(away, np.abs(self.directions - away))).clip(0)
            histograms.append(rows @ (strength * share).sum(axis=1) @ columns.T)
        if channels > 1:
            hues = (images - images.mean(axis=1, keepdims=True)).clip(0)
            histograms += list(np.moveaxis(rows @ hues @ columns.T, 1, 0))
        return unit_length(np.sqrt(np.stack(histograms, axis=1)).reshape(len(x), -1))

    def _pooling(self, pixels: int) -> np.ndarray:
        """Return each pixel's weight in each cell: a Gaussian, half a cell wide."""
        offsets = (np.arange(pixels) + 0.5) * self.cells / pixels - (np.arange(self.cells)[:, None] + 0.5)
        return np.exp(-2 * np.square(offsets), dtype=np.float32)

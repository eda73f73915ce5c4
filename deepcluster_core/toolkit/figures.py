"""The pictures that several evaluators draw. No window opens, and users' text is never read as TeX."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from deepcluster_core.data.images import as_image, is_grey_or_rgb

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MAX_NAMED = 30
MAX_NAME_LENGTH = 24


def blank_figure(width: float = 7, height: float = 6) -> tuple["Figure", "Axes"]:
    """Return a figure of this many inches, with one pair of axes."""
    from matplotlib.figure import Figure

    figure = Figure((width, height), dpi=120, layout="constrained")
    return figure, figure.subplots()


def plain_label(text: str) -> str:
    """Shorten a user's text, and keep matplotlib from treating it as a formula."""
    if len(text) > MAX_NAME_LENGTH:
        text = text[: MAX_NAME_LENGTH - 1] + "…"
    return text.replace("$", r"\$")


def confusion_figure(counts: np.ndarray, classes: Sequence[str], columns: Sequence[str], across: str) -> "Figure":
    """Draw a confusion matrix, with the true classes down the side and the title `across` below the columns."""
    figure, axes = blank_figure()
    axes.imshow(counts, cmap="Blues", aspect="auto")
    axes.set(xlabel=across, ylabel="true class")
    if max(counts.shape) <= MAX_NAMED:
        rotation = 90 if max(map(len, columns)) > 3 else 0
        axes.set_xticks(range(len(columns)), [plain_label(name) for name in columns], rotation=rotation)
        axes.set_yticks(range(len(classes)), [plain_label(name) for name in classes])
        for row, column in np.argwhere(counts):
            colour = "white" if counts[row, column] > counts.max() / 2 else "black"
            axes.text(column, row, counts[row, column], ha="center", va="center", color=colour, size=7)
    return figure


def sheet_figure(grid: np.ndarray, title: str, columns: Sequence[str] = (), side: str = "") -> "Figure":
    """Draw a (down, across, ...) grid of rows from 0 to 1: as images, or else its first line as a heat map."""
    down, across = grid.shape[:2]
    if is_grey_or_rgb(grid.shape[2:]):
        picture = _tiled(grid)
        figure, axes = blank_figure(7, 0.8 + 7 * min(1.0, down / across))
        axes.imshow(picture.clip(0, 1), cmap="gray", vmin=0, vmax=1, interpolation="nearest")
        axes.set(yticks=[], ylabel=side, frame_on=False)
    else:
        picture = grid[0].reshape(across, -1).T
        figure, axes = blank_figure()
        heat = axes.imshow(picture, cmap="viridis", aspect="auto", interpolation="nearest")
        figure.colorbar(heat, ticks=[], label="low to high")
        axes.set(ylabel="feature")
    pitch = picture.shape[1] // across
    named = columns if len(columns) <= MAX_NAMED else ()
    axes.set_xticks(np.arange(len(named)) * pitch + (pitch - 1) / 2, named)
    axes.set_title(title)
    return figure


def _tiled(grid: np.ndarray) -> np.ndarray:
    """Join the images into one, with a white line below and beside each."""
    down, across = grid.shape[:2]
    height, width, channels = as_image(grid.shape[2:])
    framed = np.ones((down, across, height + 1, width + 1, channels))
    framed[:, :, :height, :width] = grid.reshape(down, across, height, width, channels)
    return framed.swapaxes(1, 2).reshape(-1, across * (width + 1), channels)

"""The pictures that several evaluators draw. No window opens, and users' text is never read as TeX."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from deepcluster_core import InputError
from deepcluster_plugins.layout import as_image

MAX_NAMED = 30
MAX_NAME_LENGTH = 24


def blank(width: float = 7, height: float = 6) -> tuple[Figure, Axes]:
    """Return a figure with one pair of axes."""
    figure = Figure((width, height), dpi=120, layout="constrained")
    return figure, figure.subplots()


def literal(text: str) -> str:
    """Shorten a name, and keep matplotlib from treating it as a formula."""
    return (text if len(text) <= MAX_NAME_LENGTH else text[: MAX_NAME_LENGTH - 1] + "…").replace("$", r"\$")


def matrix(counts: np.ndarray, classes: Sequence[str], columns: Sequence[str], across: str) -> Figure:
    """Draw a confusion matrix, with the true classes down the side."""
    figure, axes = blank()
    axes.imshow(counts, cmap="Blues", aspect="auto")
    axes.set(xlabel=across, ylabel="true class")
    if max(counts.shape) <= MAX_NAMED:
        rotation = 90 if max(map(len, columns)) > 3 else 0
        axes.set_xticks(range(len(columns)), [literal(name) for name in columns], rotation=rotation)
        axes.set_yticks(range(len(classes)), [literal(name) for name in classes])
        for row, column in np.argwhere(counts):
            colour = "white" if counts[row, column] > counts.max() / 2 else "black"
            axes.text(column, row, counts[row, column], ha="center", va="center", color=colour, size=7)
    return figure


def image_shape(shape: tuple[int, ...]) -> tuple[int, ...] | None:
    """Return the shape in which to show a row as an image, or None if it does not look like one."""
    try:
        height, width, channels = as_image(shape)
    except InputError:
        return None
    return (height, width, channels) if height > 1 and channels in {1, 3} else None


def sheet(grid: np.ndarray, title: str, columns: Sequence[str] = (), side: str = "") -> Figure:
    """Draw a (down, across, ...) grid of rows from 0 to 1: as images, or else its first line as a heat map."""
    down, across = grid.shape[:2]
    if (shape := image_shape(grid.shape[2:])) is None:
        figure, axes = blank()
        heat = axes.imshow(grid[0].reshape(across, -1).T, cmap="viridis", aspect="auto", interpolation="nearest")
        figure.colorbar(heat, ticks=[], label="low to high")
        axes.set(ylabel="feature")
        pitch = 1
    else:
        figure, axes = blank(7, 0.8 + 7 * min(1.0, down / across))
        framed = np.pad(
            grid.reshape(down, across, *shape[:2], -1), [(0, 0), (0, 0), (0, 1), (0, 1), (0, 0)], constant_values=1
        )
        pitch = framed.shape[3]
        picture = framed.swapaxes(1, 2).reshape(-1, across * pitch, framed.shape[4])
        axes.imshow(picture.clip(0, 1), cmap="gray", vmin=0, vmax=1, interpolation="nearest")
        axes.set(yticks=[], ylabel=side, frame_on=False)
    named = columns if len(columns) <= MAX_NAMED else ()
    axes.set_xticks(np.arange(len(named)) * pitch + (pitch - 1) / 2, named)
    axes.set_title(title)
    return figure

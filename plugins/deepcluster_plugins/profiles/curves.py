"""Each cluster's series, drawn."""

import numpy as np

from deepcluster_core import Card, colour
from deepcluster_core.toolkit import blank_figure

EXPLANATION = "Each picture has a cluster's most typical series in bold, among others of it, in the data's own units."
CURVES, MOST_CHANNELS = 12, 3


def card(x: np.ndarray, group: int, typical: np.ndarray) -> Card:
    """Return a picture for each of the first channels."""
    series = x[typical[:: len(typical) // CURVES + 1]]
    series = series.reshape(*series.shape[:2], -1)
    channels = series.shape[2]
    pictures = {
        f"Channel {channel + 1} of {channels}" if channels > 1 else "Series": _drawn(series[:, :, channel], group)
        for channel in range(min(channels, MOST_CHANNELS))
    }
    return Card(group, pictures=pictures)


def _drawn(series: np.ndarray, group: int) -> np.ndarray:
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    figure, axes = blank_figure(3.7, 1.6)
    axes.plot(series.T, color=colour(group), alpha=0.3, linewidth=0.7)
    axes.plot(series[0], color="#1c2430", linewidth=1.4)
    axes.tick_params(labelsize=7)
    axes.spines[["top", "right"]].set_visible(False)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())[:, :, :3]

"""Words for series and images, which have no columns to go by. Each word has a measure for each row."""

import numpy as np
from matplotlib.colors import rgb_to_hsv

from deepcluster_core.toolkit import as_image

HUES = {"red": 15, "orange": 42, "yellow": 68, "green": 165, "blue": 255, "purple": 295, "pink": 345}  # their ends
SIDE = 24  # about the pixels to which an image is thinned
MOST_CHANNELS = 6


def of_series(x: np.ndarray) -> dict[str, np.ndarray]:
    """Return the measures of the first few channels."""
    x = x.reshape(*x.shape[:2], -1).astype(np.float64)
    if x.shape[2] == 1:
        return _of_a_channel(x[:, :, 0])
    return {
        f"{word} in channel {channel + 1}": values
        for channel in range(min(x.shape[2], MOST_CHANNELS))
        for word, values in _of_a_channel(x[:, :, channel]).items()
    }


def _of_a_channel(x: np.ndarray) -> dict[str, np.ndarray]:
    level, swing, steps = x.mean(axis=1), x.std(axis=1), np.linspace(-1, 1, x.shape[1])
    shape = (x - level[:, None]) / swing.clip(1e-12)[:, None]
    trend, roughness = shape @ steps / len(steps), np.abs(np.diff(shape, axis=1)).mean(axis=1)
    measures = {"rising": trend.clip(0), "falling": (-trend).clip(0), "jagged": roughness, "smooth": -roughness}
    for word, places in ("peak", x.argmax(axis=1)), ("dip", x.argmin(axis=1)):
        thirds = 3 * places // x.shape[1]
        measures |= {f"{when} {word}": thirds == third for third, when in enumerate(["early", "middle", "late"])}
    if level.std() > 0.05 * swing.mean():  # series that come scaled differ in these only by rounding
        measures |= {"high": level, "low": -level}
    if swing.std() > 0.05 * swing.mean():
        measures |= {"wide swings": swing, "small swings": -swing}
    return measures


def of_images(pixels: np.ndarray) -> dict[str, np.ndarray]:
    """Return the share of each colour, and the brightness. Grey images have no such words."""
    pixels = pixels.reshape(len(pixels), *as_image(pixels.shape[1:]))
    step = pixels.shape[1] // SIDE + 1
    pixels = pixels[:, ::step, ::step].reshape(len(pixels), -1, pixels.shape[3])
    if not np.ptp(pixels, axis=2).any():
        return {}
    hue, saturation, value = np.moveaxis(rgb_to_hsv(pixels / np.float32(255)), 2, 0)
    is_coloured = (saturation > 0.3) & (value > 0.25)
    bands = np.searchsorted(list(HUES.values()), 360 * hue) % len(HUES)
    measures = {word: np.mean(is_coloured & (bands == band), axis=1) for band, word in enumerate(HUES)}
    measures["white"] = np.mean((saturation < 0.15) & (value > 0.8), axis=1)
    return measures | {"dark": np.mean(value < 0.25, axis=1)}

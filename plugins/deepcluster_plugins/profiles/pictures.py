"""Contact sheets."""

import numpy as np
from PIL import Image, ImageOps

from deepcluster_core import Card
from deepcluster_core.toolkit import as_image, as_pixels

EXPLANATION = "Typical images are nearest to the middle of the cluster. Borderline ones are the least sure."
ACROSS, SIDE, GAP = 6, 72, 2


def card(x: np.ndarray, group: int, typical: np.ndarray, borderline: np.ndarray) -> Card:
    """Return two rows of typical images, and one of borderline ones."""
    chosen = {"Typical": typical[: 2 * ACROSS], "Borderline": borderline[:ACROSS]}
    return Card(group, pictures={name: _sheet(as_pixels(x, rows)) for name, rows in chosen.items()})


def _sheet(images: np.ndarray) -> np.ndarray:
    pixels = images.reshape(-1, *as_image(images.shape[1:]))
    sheet = Image.new("RGB", (ACROSS * (SIDE + GAP) - GAP, -(-len(pixels) // ACROSS) * (SIDE + GAP) - GAP), "white")
    for place, one in enumerate(pixels):
        image = ImageOps.pad(Image.fromarray(one.squeeze()).convert("RGB"), (SIDE, SIDE), color="white")
        sheet.paste(image, (place % ACROSS * (SIDE + GAP), place // ACROSS * (SIDE + GAP)))
    return np.asarray(sheet)

"""Contact sheets."""

import numpy as np
from PIL import Image, ImageOps

from deepcluster_core import Card
from deepcluster_core.toolkit import as_image

EXPLANATION = "Typical images are nearest to the middle of the cluster. Borderline ones are the least sure."
ACROSS, SIDE, GAP = 6, 72, 2


def card(x: np.ndarray, group: int, typical: np.ndarray, borderline: np.ndarray) -> Card:
    """Return two rows of typical images, and one of borderline ones."""
    rows = x[:: len(x) // 100 + 1]
    low, high = (0, 255) if x.dtype == np.uint8 and rows.max() > 127 else (float(rows.min()), float(rows.max()))
    chosen = {"Typical": typical[: 2 * ACROSS], "Borderline": borderline[:ACROSS]}
    return Card(
        group, pictures={name: _sheet((x[rows] * 1.0 - low) / (high - low or 1)) for name, rows in chosen.items()}
    )


def _sheet(images: np.ndarray) -> np.ndarray:
    pixels = (255 * images.clip(0, 1)).astype(np.uint8).reshape(-1, *as_image(images.shape[1:]))
    sheet = Image.new("RGB", (ACROSS * (SIDE + GAP) - GAP, -(-len(pixels) // ACROSS) * (SIDE + GAP) - GAP), "white")
    for place, one in enumerate(pixels):
        image = ImageOps.pad(Image.fromarray(one.squeeze()).convert("RGB"), (SIDE, SIDE), color="white")
        sheet.paste(image, (place % ACROSS * (SIDE + GAP), place // ACROSS * (SIDE + GAP)))
    return np.asarray(sheet)

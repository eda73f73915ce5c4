"""Pictures as data URLs."""

import base64
import io

import numpy as np
from PIL import Image

from deepcluster_core.data.images import as_image

SIDES = 112, 80, 56, 36, 20  # of thumbnails, in pixels
TRIED_IMAGES = 20


def data_url(kind: str, content: bytes) -> str:
    """Return an image file's content as a URL."""
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def picture_url(pixels: np.ndarray, side: int | None = None) -> str:
    """Compress uint8 pixels, after shrinking them to `side`."""
    image, file = Image.fromarray(pixels.squeeze(2) if pixels.shape[2:] == (1,) else pixels), io.BytesIO()
    if side:
        image.thumbnail((side, side), Image.Resampling.BILINEAR)
    image.save(file, "WEBP", quality=60, method=1)
    return data_url("webp", file.getvalue())


def thumbnails(images: np.ndarray, budget: int) -> list[str]:
    """Return the largest that together take about `budget` bytes."""
    images = images.reshape(len(images), *as_image(images.shape[1:]))
    some = images[:: len(images) // TRIED_IMAGES + 1]
    for side in SIDES:
        if np.mean([len(picture_url(image, side)) for image in some]) * len(images) <= budget:
            break
    return [picture_url(image, side) for image in images]

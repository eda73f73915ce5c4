"""From an image file to the pixels that a viewer would show."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

# Known by content, whatever the suffix. Left out are formats such as EPS, for which Pillow runs another program.
FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "AVIF", "PPM")


def read_image(path: Path, shape: tuple[int, ...]) -> np.ndarray:
    """Return uint8 pixels of this shape. Raise if the file is not a whole, readable image."""
    height, width = shape[:2]
    with Image.open(path, formats=FORMATS) as opened:
        opened.draft(None, (8 * max(height, width),) * 2)  # decodes a large JPEG at a fraction of its size
        image = _eight_bit(ImageOps.exif_transpose(opened))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    image = ImageOps.fit(image.convert("RGB" if shape[2:] == (3,) else "L"), (width, height), Image.Resampling.BICUBIC)
    return np.asarray(image).reshape(shape)


def longest_side(path: Path) -> int | None:
    """Return the larger of an image's width and height, without decoding it, or None if it is unreadable."""
    try:
        with Image.open(path, formats=FORMATS) as opened:
            return max(opened.size)
    except (OSError, ValueError, Image.DecompressionBombError):
        return None


def _eight_bit(image: Image.Image) -> Image.Image:
    """Scale deep grey images, which Pillow's own conversion would clip to white or round to black."""
    if not image.mode.startswith(("I", "F")):
        return image
    pixels, white = np.asarray(image, np.float64), 1 if image.mode == "F" else 65_535
    if not 0 <= pixels.min() <= pixels.max() <= white:
        raise ValueError(f"its values are not from 0 to {white}, so their brightness is unknown")
    return Image.fromarray(np.round(pixels * 255 / white).astype(np.uint8))

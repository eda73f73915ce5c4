"""From an image file to the pixels that a viewer would show."""

import contextlib
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps

# Known by content, whatever the suffix. Left out are formats such as EPS, for which Pillow runs another program.
FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "AVIF", "PPM")
DEPTHS = (8, 10, 12, 14, 16)  # in bits, that cameras and scanners put into a file of 16
MAX_PIXELS = 2**28  # Pillow's own limit is below the 200 million of some phones
TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@contextlib.contextmanager
def large_images_allowed() -> Iterator[None]:
    """Raise Pillow's limit to `MAX_PIXELS` for a while. It refuses images of twice its setting."""
    before, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MAX_PIXELS // 2
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            yield
    finally:
        Image.MAX_IMAGE_PIXELS = before


def read_image(path: Path, shape: tuple[int, ...], white: int = 2**16 - 1) -> np.ndarray:
    """Return uint8 pixels of this shape. `white` is for deep grey images. Raise if the file is not a whole image."""
    height, width = shape[:2]
    with Image.open(path, formats=FORMATS) as opened:
        opened.draft(None, (8 * max(height, width),) * 2)  # decodes a large JPEG at a fraction of its size
        opened.load()
        # Pillow's exif_transpose writes the tags back, which fails if one has the wrong type.
        turn = TURNS.get(opened.getexif().get(ExifTags.Base.Orientation, 1))
        image = _eight_bit(opened.copy() if turn is None else opened.transpose(turn), white)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    image = ImageOps.fit(image.convert("RGB" if shape[2:] == (3,) else "L"), (width, height), Image.Resampling.BICUBIC)
    return np.asarray(image).reshape(shape)


@large_images_allowed()
def longest_side(path: Path) -> int | None:
    """Return the larger of an image's width and height, without decoding it, or None if it is unreadable."""
    try:
        with Image.open(path, formats=FORMATS) as opened:
            return max(opened.size)
    except OSError, ValueError, Image.DecompressionBombError:
        return None


def white_of(path: Path) -> int:
    """Return the white of the least depth that holds a deep grey image's values, or 0 for any other file."""
    try:
        with Image.open(path, formats=FORMATS) as opened:
            brightest = np.asarray(opened).max() if opened.mode.startswith("I") else None
    except Exception:  # a damaged file is named when it is read
        return 0
    return 0 if brightest is None else next((2**bits - 1 for bits in DEPTHS if brightest < 2**bits), 0)


def _eight_bit(image: Image.Image, white: int) -> Image.Image:
    """Scale deep grey images, which Pillow's own conversion would clip to white or round to black."""
    if not image.mode.startswith(("I", "F")):
        return image
    pixels = np.asarray(image, np.float64)
    white, largest = (1, 1) if image.mode == "F" else (white, 2**16 - 1)
    if not 0 <= pixels.min() <= pixels.max() <= largest:
        raise ValueError(f"its values are not from 0 to {largest}, so their brightness is unknown")
    return Image.fromarray(np.round(pixels * 255 / white).clip(0, 255).astype(np.uint8))

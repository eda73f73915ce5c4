"""The source and its options."""

import contextlib
import statistics
from pathlib import Path

import numpy as np
from pydantic import Field

from deepcluster_core import LARGEST_SMALL_IMAGE, Dataset, FileSource, Layout, kind_of_rows
from deepcluster_core.toolkit import IMAGE_SUFFIXES, files_by_id, holds_tables, holds_texts

PEEKED_IMAGES = 25


class Images(FileSource):
    """A folder of images, flat or with a subfolder per class; or a single image.

    Each is turned upright, cropped to its central square and resized. Its id is its relative path.
    """

    name = "images"
    general = True

    size: int = Field(default=32, ge=1, le=256)
    """The side of the square, in pixels."""
    colour: bool = True
    """Three channels, or one grey one."""

    @classmethod
    def accepts(cls, path: Path) -> bool:
        """Take any folder but one of texts or tables, and files with an image's suffix."""
        if path.is_dir():
            return not (holds_texts(path) or holds_tables(path))
        return path.suffix.lower() in IMAGE_SUFFIXES

    def load(self, expected: Layout | None = None) -> Dataset:
        """Return the pixels, from 0 to 255. For a saved run, they take the shape that it was trained on."""
        from .folder import read_folder

        shape: tuple[int, ...] = (self.size, self.size, 3) if self.colour else (self.size, self.size)
        if expected and len(expected.shape) > 1 and expected.shape[2:] in {(), (1,), (3,)}:
            shape = expected.shape
        white = expected.conventions.get("white", 2**16 - 1) if expected else None
        return read_folder(Path(str(self.path)), shape, white)

    def kind_of_data(self) -> str:
        """Go by the size of some of the images, and if they are small by their look."""
        from .decoding import longest_side, read_image

        paths = [path for path in files_by_id(Path(str(self.path))).values() if path.suffix.lower() in IMAGE_SUFFIXES]
        sides = {path: longest_side(path) for path in paths[:: len(paths) // PEEKED_IMAGES + 1]}
        usual = statistics.median_high([side for side in sides.values() if side] or [1])
        if usual > LARGEST_SMALL_IMAGE:
            return "photos"
        pixels = []
        for path in sides:
            with contextlib.suppress(Exception):  # a damaged file is named when the folder is read
                pixels.append(read_image(path, (usual, usual, 3)))
        return "photos" if pixels and kind_of_rows(np.array(pixels)) == "photos" else "images"

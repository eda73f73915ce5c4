"""Folders of images."""

from pathlib import Path

from pydantic import Field

from deepcluster_core import Dataset, FileSource, Spec, hookimpl

SUFFIXES = {
    ".jpg",
    ".jpeg",
    ".jfif",
    ".png",
    ".bmp",
    ".gif",
    ".tif",
    ".tiff",
    ".webp",
    ".avif",
    ".heic",
    ".pgm",
    ".ppm",
}


class Images(FileSource):
    """A folder of images, flat or with a subfolder per class; or a single image.

    Each is turned upright, cropped to its central square and resized. Its id is its relative path.
    """

    name = "images"

    size: int = Field(default=32, ge=1, le=256)
    """The side of the square, in pixels."""
    colour: bool = True
    """Three channels, or one grey one."""

    @classmethod
    def accepts(cls, path: Path) -> bool:
        """Take any folder, and files with an image's suffix."""
        return path.is_dir() or path.suffix.lower() in SUFFIXES

    def load(self, row_shape: tuple[int, ...] | None = None) -> Dataset:
        """Return the pixels, from 0 to 255. For a saved run, they take the shape that it was trained on."""
        from deepcluster_plugins.images.folder import read_folder

        fits = row_shape is not None and len(row_shape) > 1 and row_shape[2:] in {(), (1,), (3,)}
        own = (self.size, self.size, 3) if self.colour else (self.size, self.size)
        return read_folder(Path(str(self.path)), row_shape if row_shape and fits else own)


@hookimpl
def deepcluster_components() -> list[type[Spec]]:
    return [Images]

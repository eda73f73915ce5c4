"""The source and its options."""

from pathlib import Path

from deepcluster_core import Dataset, FileSource, Layout


class Array(FileSource):
    """A .npy file of rows, or an .npz file with the rows in 'x' and optional labels in 'y'."""

    name = "array"

    label: str | int | None = None
    """Where the labels are: an array of the .npz by its name, or a column of the rows by its position."""
    id: str | int | None = None
    """Where the ids are, in the same way."""
    side: list[str] = []
    """Arrays of the .npz that are not features. The report shows them, and components can read them."""
    holds: str | None = None
    """The kind of the rows, if it is not to be guessed. Only "series" may have NaN in them."""

    @classmethod
    def accepts(cls, path: Path) -> bool:
        """Go by the suffix."""
        return path.suffix.lower() in {".npy", ".npz"}

    def load(self, expected: Layout | None = None) -> Dataset:
        """Return the rows, without the label and id columns."""
        from .reading import read

        return read(self, expected.shape if expected else None)

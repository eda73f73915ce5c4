"""The source and its options."""

from pathlib import Path

from deepcluster_core import Dataset, FileSource, Layout
from deepcluster_core.toolkit import holds_cells


class Array(FileSource):
    """A .npy file of rows; or an .npz, HDF5 or .mat file, with the rows in 'x' and optional labels in 'y'.

    In HDF5 and .mat, the usual other names will do, and arrays under train/ and test/ are joined.
    """

    name = "array"

    rows: str | None = None
    """The name of the array that has the rows, where that is unclear."""
    label: str | int | None = None
    """Where the labels are: an array of the file by its name, or a column of the rows by its position."""
    id: str | int | None = None
    """Where the ids are, in the same way."""
    side: list[str] = []
    """Arrays of the file that are not features. The report shows them, and components can read them."""
    holds: str | None = None
    """The kind of the rows, if it is not to be guessed. Only "series" may have NaN in them."""

    @classmethod
    def accepts(cls, path: Path) -> bool:
        """Go by the suffix."""
        suffix = path.suffix.lower()
        return suffix in {".npy", ".npz", ".mat", ".hdf5"} or (suffix == ".h5" and not holds_cells(path))

    def load(self, expected: Layout | None = None) -> Dataset:
        """Return the rows, without the label and id columns."""
        from .reading import read

        return read(self, expected.shape if expected else None)

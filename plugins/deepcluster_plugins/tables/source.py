"""The source and its options."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import Field

from deepcluster_core import Dataset, FileSource, Layout

DELIMITED = {".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ".test", ".tra", ".tes"}
WORKBOOKS = {".xlsx", ".xlsm"}
PARQUET = {".parquet", ".pq"}

_last_read: dict[object, Dataset] = {}  # `fit` and `sweep` look at a table before they run a recipe on it


class Table(FileSource):
    """A table: CSV or TSV, also gzipped; Parquet; or an .xlsx workbook.

    The separator, the header row and the spelling of numbers and dates are found from the file. Where it could be
    read in two ways, the error names the option that decides.
    """

    name = "table"

    label: str | int | None = None
    """The column of labels, by its name or its position from 0."""
    id: str | int | None = None
    """The column of ids, in the same way."""
    side: list[str] = []
    """Columns, by their names, that are not features. The report shows them, and components can read them."""
    separator: str | None = Field(default=None, min_length=1, max_length=1)
    """The character between cells."""
    header: bool | None = None
    """Whether a row names the columns. Without one, they are called by their positions."""
    decimal: Literal["point", "comma"] | None = None
    """What separates a number's fraction."""
    day_first: bool | None = None
    """Whether 01/02/2024 is in February."""
    sheet: str | None = None
    """A workbook's sheet. The default is the first visible one that has cells."""
    holds: str | None = None
    """The kind of the rows, if it is not to be guessed."""

    @classmethod
    def accepts(cls, path: Path) -> bool:
        """Go by the suffix."""
        suffix = Path(path.name.lower().removesuffix(".gz")).suffix
        return not path.is_dir() and suffix in DELIMITED | WORKBOOKS | PARQUET

    def load(self, expected: Layout | None = None) -> Dataset:
        """Return the cells, without the label and id columns."""
        from .reading import read

        if expected is not None:
            return read(self, expected)
        file = Path(str(self.path)).stat()
        key = repr(self), file.st_mtime_ns, file.st_size
        if key not in _last_read:
            _last_read.clear()
            _last_read[key] = read(self, None)
        return replace(_last_read[key], kind=self.holds) if self.holds else _last_read[key]

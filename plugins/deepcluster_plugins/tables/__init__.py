"""Tables: delimited text, Parquet and Excel."""

import functools
from pathlib import Path
from typing import Literal

from pydantic import Field

from deepcluster_core import Dataset, FileSource, Layout, Spec, hookimpl

DELIMITED = {".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ".test", ".tra", ".tes"}
WORKBOOKS = {".xlsx", ".xlsm"}
PARQUET = {".parquet", ".pq"}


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

    @classmethod
    def accepts(cls, path: Path) -> bool:
        """Go by the suffix."""
        suffix = Path(path.name.lower().removesuffix(".gz")).suffix
        return not path.is_dir() and suffix in DELIMITED | WORKBOOKS | PARQUET

    def load(self, expected: Layout | None = None) -> Dataset:
        """Return the cells, without the label and id columns."""
        from deepcluster_plugins.tables.reading import read

        if expected is None:
            facts = Path(str(self.path)).stat()
            return _read_once(self, facts.st_mtime_ns, facts.st_size)
        return read(self, expected)


@functools.lru_cache(maxsize=1)
def _read_once(source: Table, *version: int) -> Dataset:
    """`dcluster fit` looks at a table before it runs a recipe on it."""
    from deepcluster_plugins.tables.reading import read

    return read(source, None)


@hookimpl
def deepcluster_components() -> list[type[Spec]]:
    return [Table]

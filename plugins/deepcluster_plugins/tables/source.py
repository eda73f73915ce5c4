"""The sources and their options."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from deepcluster_core import Dataset, FileSource, Layout
from deepcluster_core.toolkit import PART_SUFFIXES, files_by_id, holds_tables, table_suffix

DELIMITED = {".csv", ".tsv", ".tab", ".txt", ".dat", ".data", ".test", ".tra", ".tes"}
WORKBOOKS = {".xlsx", ".xlsm"}
PARQUET = {".parquet", ".pq"}
JSON_LINES = {".jsonl", ".ndjson"}

_last_read: dict[object, Dataset] = {}  # `fit` and `sweep` look at a table before they run a recipe on it


class Table(FileSource):
    """A table: CSV, TSV or JSON Lines, also gzipped; Parquet; or an .xlsx workbook.

    The separator and the header row are found from the file. Where it could be read in two ways, the error names the
    option that decides.
    """

    name = "table"

    label: str | int | None = None
    """The column of labels, by its name or its position from 0."""
    id: str | int | None = None
    """The column of ids, in the same way."""
    side: list[str] = []
    """Columns that are not features, as `--ignore` names them. The report shows them, and components can read them."""
    encoding: str | None = None
    """That of a file which is not UTF-8 or UTF-16, such as cp1252."""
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
    keep_notes: bool = False
    """Keep rows that hold units, totals or footnotes."""
    holds: str | None = None
    """The kind of the rows, if it is not to be guessed."""

    @classmethod
    def accepts(cls, path: Path) -> bool:
        """Go by the suffix."""
        return not path.is_dir() and table_suffix(path) in DELIMITED | WORKBOOKS | PARQUET | JSON_LINES

    def files(self) -> list[Path]:
        """Return the file, or the parts in the folder."""
        root = Path(str(self.path))
        return [path for path in files_by_id(root).values() if path == root or table_suffix(path) in PART_SUFFIXES]

    def load(self, expected: Layout | None = None) -> Dataset:
        """Return the cells, without the label and id columns."""
        from .reading import read

        if expected is not None:
            return read(self, expected)
        key = repr(self), *((file, file.stat().st_mtime_ns, file.stat().st_size) for file in self.files())
        if key not in _last_read:
            _last_read.clear()
            _last_read[key] = read(self, None)
        return replace(_last_read[key], kind=self.holds) if self.holds else _last_read[key]

    def own_rows(self, dataset: Dataset) -> Any:
        """Return every column, as it was written."""
        from .reading import as_written

        return as_written(self)


class TableParts(Table):
    """A folder of CSV, Parquet or JSON Lines files with the same columns, read as one table."""

    name = "table_parts"
    general = True

    @classmethod
    def accepts(cls, path: Path) -> bool:
        """Take a folder whose files are mostly tables."""
        return holds_tables(path)

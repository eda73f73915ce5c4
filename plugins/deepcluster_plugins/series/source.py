"""The source and its options."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from deepcluster_core import Dataset, InputError, Layout, dense
from deepcluster_core.toolkit import regular_series
from deepcluster_plugins.arrays import Array
from deepcluster_plugins.tables import Table


class Series(Table):
    """Time series: a .ts or UCR file, an array of rows x steps (x channels), or a wide or a long table.

    Gaps are bridged, and series of unequal lengths are stretched to one. A table is read with the options of 'table'.
    """

    name = "series"
    general = True

    label: str | int | None = None
    """The column of labels, by its name or its position from 0. A .ts or UCR file has its own."""
    id: str | int | None = None
    """The column of ids, in the same way. A table in which an id comes again and again is long: a line per step."""
    time: str | None = None
    """A long table's column of times. The default is one of dates, or one called time, step or the like."""
    channels: list[str] = []
    """A long table's columns of values. The default is all its other columns of numbers."""

    @classmethod
    def accepts(cls, path: Path) -> bool:
        """Go by the suffix. Arrays and tables go to their own sources, unless the recipe names this one."""
        return path.suffix.lower() == ".ts" or Array.accepts(path) or Table.accepts(path)

    def kind_of_data(self) -> str:
        """They are series."""
        return "series"

    def load(self, expected: Layout | None = None) -> Dataset:
        """Return rows of steps x channels. For a saved run, they take the length that it was trained on."""
        from . import archives, frames

        path, shape = Path(str(self.path)), expected.shape if expected else None
        if Array.accepts(path):
            return self._from_array(expected)
        if path.suffix.lower() == ".ts":
            found = archives.read_ts(path)
        elif archives.is_ucr(path) and self.label is None and self.id is None:
            found = archives.read_ucr(path)
        else:
            found = frames.read(self, dict(expected.conventions) if expected else None)
        x = regular_series(found.series, shape, found.ids)
        return Dataset(x, found.labels, found.ids, conventions=found.conventions, kind="series")

    def own_rows(self, dataset: Dataset) -> Any:
        """Return a table's lines. In a long one, each has the result of its series."""
        if "steps" in dataset.conventions:
            return super().own_rows(dataset)
        if "channels" not in dataset.conventions:
            return None
        row_of = {name: row for row, name in enumerate(dataset.ids or ())}
        lines = Table(**{name: getattr(self, name) for name in Table.model_fields}).load()
        return super().own_rows(dataset).set_axis([row_of[name] for name in lines.ids or ()])

    def _from_array(self, expected: Layout | None) -> Dataset:
        """Whether new rows have a label or an id among their columns can only be told at the run's own width."""
        shape = expected.shape if expected else None
        stored = tuple(expected.conventions.get("stored", shape)) if expected else None
        array = Array(path=self.path, label=self.label, id=self.id, holds="series")
        dataset = array.load(Layout(stored) if stored else None)
        has_positions = isinstance(self.label, int) or isinstance(self.id, int)
        if stored and has_positions and dataset.x.shape[1:] != stored:
            raise InputError(
                "These series differ in length from the run's, so it is unclear if a column is a label or an id. "
                "Save them without such columns, and add: --set data.label=null"
            )
        x = regular_series(dense(dataset.x), shape, dataset.ids)
        return replace(dataset, x=x, conventions={"stored": dataset.x.shape[1:]})

"""A source: from a name or a path to rows."""

from abc import abstractmethod
from pathlib import Path
from typing import Any, ClassVar, Self

from deepcluster_core.data.dataset import Dataset, Layout
from deepcluster_core.interfaces.spec import Spec


class Source(Spec):
    """A data set that a recipe asks for by name."""

    kind = "source"

    @abstractmethod
    def load(self, expected: Layout | None = None) -> Dataset:
        """Return the rows, unscaled. `expected` is given when a saved run is to assign them."""

    def kind_of_data(self) -> str | None:
        """Return the data's kind if that is known without loading it. Otherwise `Dataset.kind` or the rows decide."""
        return None

    def own_rows(self, dataset: Dataset) -> Any:
        """For `export`: return the user's rows as a DataFrame, whose index is each line's row in the loaded data set.

        With None, they are put together from the data set's ids, features, labels and side columns.
        """
        return None

    @classmethod
    def _choose(cls, options: dict[str, Any], registry: Any) -> tuple[type[Self], dict[str, Any]]:
        if "use" not in options and isinstance(options.get("path"), str):
            return registry.reader(Path(options["path"])), options
        return super()._choose(options, registry)


class FileSource(Source):
    """A reader of users' files, chosen by the path."""

    general: ClassVar[bool] = False
    """It accepts so much, such as any folder, that it gives way to every other source that accepts a path."""

    path: str | None = None
    """Relative to the recipe's file. `--data` sets it."""

    @classmethod
    @abstractmethod
    def accepts(cls, path: Path) -> bool:
        """Tell whether this source reads that kind of path."""

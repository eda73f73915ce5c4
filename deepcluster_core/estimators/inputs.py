"""From what a caller gives to rows, side columns, hints and settings."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from deepcluster_core.data.dataset import Dataset
from deepcluster_core.data.hint_tables import hints_in, read_hints
from deepcluster_core.data.hints import Hints
from deepcluster_core.data.labels import MAX_CLASSES, as_text, comparable
from deepcluster_core.data.rows import Rows, form_of
from deepcluster_core.errors import InputError, suggest

Side = Sequence[str] | Mapping[str, Any]
"""Side columns: names of a DataFrame's columns, or arrays by their names."""
HintsLike = Any
"""A file or a DataFrame as for `--hints`; labels by their rows' ids; or a list of (id, other, same)."""


def dataset_of(X: Any, rows: Rows, side: Side, labels: np.ndarray | None = None) -> Dataset:
    """A side column is never a feature too."""
    columns = list(rows.columns) if form_of(rows) == "table" else []
    if not isinstance(side, Mapping):
        names = [side] if isinstance(side, str) else list(side or ())
        for name in names:
            if name not in columns:
                hint = suggest(str(name), columns) if columns else f"Give its values: side={{'{name}': values}}"
                raise InputError(f"side: X has no column '{name}'. {hint}")
        side = {name: rows[name] for name in names}
    if columns:
        rows = rows.drop(columns=[name for name in side if name in columns])
    return Dataset(rows, labels, _ids(X), side=side)


def plain_value(value: Any) -> Any:
    """A grid search gives NumPy's numbers, and a recipe takes Python's."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, dict):
        return {key: plain_value(item) for key, item in value.items()}
    return [plain_value(item) for item in value] if isinstance(value, list | tuple) else value


def is_a_list_of_texts(X: Any) -> bool:
    """Tell texts from rows of numbers."""
    is_a_list = isinstance(X, list | tuple | pd.Series | np.ndarray)
    return is_a_list and len(X) > 0 and isinstance(next(iter(X)), str)


def classes_in(y: Any, rows: int) -> np.ndarray | None:
    """A pipeline hands a clusterer whatever target it has. Only classes can score it."""
    labels = comparable(y)
    if labels.shape != (rows,):
        return None
    are_measurements = labels.dtype.kind == "f" and (labels % 1 > 0).any()
    return None if are_measurements or len(pd.unique(labels)) > MAX_CLASSES else labels


def hints_of(hints: HintsLike, dataset: Dataset) -> Hints:
    """Check hints against the rows."""
    if isinstance(hints, str | PathLike):
        return read_hints(Path(hints), dataset)
    if isinstance(hints, Mapping | pd.Series):
        table = pd.DataFrame(list(hints.items()), columns=["id", "label"], dtype=object)
    elif isinstance(hints, pd.DataFrame):
        table = hints
    else:
        table = pd.DataFrame(list(hints), columns=["id", "other", "same"], dtype=object)
    return hints_in(table, dataset.ids or range(dataset.x.shape[0]), "hints")


def _ids(X: Any) -> list[str] | None:
    """A DataFrame's rows go by its index, and any others by their positions."""
    if not isinstance(X, pd.DataFrame | pd.Series) or X.index.equals(pd.RangeIndex(len(X))):
        return None
    return [as_text(one) for one in X.index]

"""The user's rows, side by side with their result."""

import logging
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from deepcluster_core.data.dataset import Dataset
from deepcluster_core.data.rows import form_of
from deepcluster_core.interfaces.source import Source
from deepcluster_core.model.predictor import Predictor

log = logging.getLogger("deepcluster")

MOST_COLUMNS = 2_000  # of an array; wider rows are no table that a person reads


@dataclass(frozen=True)
class Clustered:
    """Data, and what a run made of it."""

    dataset: Dataset
    source: Source | None
    predictor: Predictor
    assignments: pd.DataFrame
    """`cluster`, `confidence`, `outlier` and `name`, for each row."""
    codes: np.ndarray

    @property
    def path(self) -> Path | None:
        """The file or the folder that the data came from."""
        path = getattr(self.source, "path", None)
        return Path(path) if path else None

    def own_rows(self) -> pd.DataFrame:
        """Return the user's table. Its index says which row of the data set each line is."""
        own = self.source.own_rows(self.dataset) if self.source else None
        lines_up = own is not None and own.index.max() == len(self.assignments) - 1
        return own if lines_up else self._put_together()

    def results_for(self, own: pd.DataFrame) -> pd.DataFrame:
        """Return the result's columns for those lines. A name that the user's table has already gets a prefix."""
        results = self.assignments.iloc[own.index].set_axis(own.index)
        if self.predictor.classes:
            results = results.drop(columns="cluster").rename(columns={"name": "predicted"})
        taken = {str(name).casefold() for name in own}
        for name in list(results):
            free = name
            while free in taken:
                free = f"dcluster_{free}"
            if free != name:
                log.info(f"The data has a column '{name}' of its own, so the result's is called '{free}'.")
                results = results.rename(columns={name: free})
        return results

    def table(self) -> pd.DataFrame:
        """Return both."""
        own = self.own_rows()
        joined = pd.concat([part.reset_index(drop=True) for part in (own, self.results_for(own))], axis=1)
        joined.attrs = own.attrs
        return joined

    def _put_together(self) -> pd.DataFrame:
        dataset, x = self.dataset, self.dataset.x
        rows = pd.RangeIndex(x.shape[0])
        features = pd.DataFrame(index=rows)
        if form_of(x) == "table":
            features = x.set_axis(rows)
        elif form_of(x) == "array" and math.prod(x.shape[1:]) == max(x.shape[1:]) <= MOST_COLUMNS:
            flat = x.reshape(len(x), -1)
            features = pd.DataFrame(flat, columns=dataset.feature_names or [str(at) for at in range(flat.shape[1])])

        before = {"id": rows if dataset.ids is None else dataset.ids}
        after = {name: column for name, column in dataset.side.items() if column.ndim == 1}
        if dataset.labels is not None and any(label != "" for label in dataset.labels):
            after["label"] = dataset.labels
        parts = [pd.DataFrame(before, rows), features, pd.DataFrame(after, rows)]
        joined = pd.concat(parts, axis=1)
        return joined.loc[:, ~joined.columns.duplicated(keep="last")]

"""The clusters' centres, in the data's own units."""

from typing import Any

import numpy as np
import pandas as pd

from deepcluster_core.data.dataset import Dataset
from deepcluster_core.data.preprocessing import Preprocessing
from deepcluster_core.data.rows import chunks, dense, form_of
from deepcluster_core.toolkit.partitions import indicator
from deepcluster_core.toolkit.tables.profiles import profiles_of


def centres_of(dataset: Dataset, assigned: np.ndarray, clusters: int, preprocessing: Preprocessing) -> Any:
    """Return the mean rows: as a DataFrame if the columns have names, and otherwise as an array."""
    x = dataset.x
    if form_of(x) == "table":
        return table_centres(x, assigned, clusters, preprocessing)

    def sums(rows: slice) -> np.ndarray:
        flat = x[rows].reshape(len(assigned[rows]), -1).astype(np.float64)
        return dense(indicator(assigned[rows], clusters).T @ flat)

    sizes = np.bincount(assigned, minlength=clusters)[:, None]
    means = sum(map(sums, chunks(x, as_they_are=form_of(x) == "sparse"))) / np.where(sizes, sizes, np.nan)
    if dataset.feature_names is not None and x.ndim == 2:
        return pd.DataFrame(means, columns=list(dataset.feature_names)).rename_axis("cluster")
    return means.reshape(clusters, *x.shape[1:])


def table_centres(
    table: pd.DataFrame, assigned: np.ndarray, clusters: int, preprocessing: Preprocessing, with_shares: bool = False
) -> Any:
    """Return the means of numbers and dates, and the commonest categories. Texts and identifiers have none."""
    columns = {}
    for profile in profiles_of(table, assigned, clusters, preprocessing.describe()):
        columns[profile.name] = profile.centres()
        if with_shares and profile.shares is not None:
            columns[f"{profile.name} (share)"] = profile.shares.max(axis=1).round(4)
    return pd.DataFrame(columns, pd.RangeIndex(clusters, name="cluster"))

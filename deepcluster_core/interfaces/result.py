"""What a model makes of some rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True)
class Result:
    """Each row's cluster, confidence, outlier score and name. In a classifier, the clusters are the classes."""

    probabilities: np.ndarray
    """A row for each row, and a column for each cluster."""
    names: Sequence[str] = ()
    """What each cluster is called. A finished model's results have them; those of a stage do not."""
    outlier: np.ndarray | None = None
    """The share of the training rows that are less strange than this row.

    It is None during training, and for a run that version 0.1.0 saved.
    """

    @cached_property
    def cluster(self) -> np.ndarray:
        """The number of each row's likeliest cluster."""
        return self.probabilities.argmax(axis=1)

    @cached_property
    def confidence(self) -> np.ndarray:
        """That cluster's probability."""
        return self.probabilities.max(axis=1)

    @property
    def name(self) -> np.ndarray:
        """That cluster's name."""
        return np.array(self.names, dtype=object)[self.cluster]

    @property
    def sizes(self) -> np.ndarray:
        """The number of rows in each cluster."""
        return np.bincount(self.cluster, minlength=self.probabilities.shape[1])

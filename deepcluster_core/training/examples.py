"""The rows that training sees."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from deepcluster_core.data.labels import UNLABELLED
from deepcluster_core.data.rows import Rows
from deepcluster_core.data.spilling import selected


@dataclass(frozen=True)
class Examples:
    """Preprocessed rows. Only a classifier's have labels, so no label can steer a clustering."""

    x: np.ndarray
    labels: np.ndarray | None = None
    side: Mapping[str, Rows] = field(default_factory=dict)
    copies: np.ndarray | None = None
    """How many rows of the data each stands for, if repeats were left out."""

    def for_fitting(self, supervised: bool) -> Examples:
        """Return the rows that a part is fitted on.

        A repeated row comes as often as the cube root of its copies. So a stock answer can have a cluster, and
        still does not outweigh the rows that differ.
        """
        rows = self.for_work(supervised)
        if self.copies is None or self.copies.max() == 1:
            return rows
        drawn = np.repeat(np.arange(len(rows.x)), np.cbrt(self.copies).round().astype(int))
        return Examples(rows.x[drawn], side={name: column[drawn] for name, column in rows.side.items()})

    def for_work(self, supervised: bool) -> Examples:
        """Return the rows that have a label, or else all the rows and no label."""
        if not supervised:
            return Examples(self.x, side=self.side)
        assert self.labels is not None, "recipe validation lets only classifiers use labels"
        known = self.labels != UNLABELLED
        side = {name: selected(column, known) for name, column in self.side.items()}
        return Examples(selected(self.x, known), self.labels[known], side)

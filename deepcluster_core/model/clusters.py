"""From a model's components to the clusters that a user sees."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from deepcluster_core.data.rows import chunks
from deepcluster_core.data.spilling import collected


@dataclass(frozen=True)
class ClusterMap:
    """Which cluster each component belongs to, and what the clusters are called.

    It is saved with the model. So clusters can be put in another order, merged and named without training again.
    """

    of_component: Sequence[int]
    names: Sequence[str]

    def __post_init__(self) -> None:
        if set(self.of_component) != set(range(len(self.names))):
            raise ValueError("every cluster needs a name and at least one component")

    @classmethod
    def one_to_one(cls, count: int, names: Sequence[str] | None = None) -> Self:
        """Make each component a cluster."""
        return cls(list(range(count)), names or [f"Cluster {number}" for number in range(count)])

    def probabilities(self, components: np.ndarray) -> np.ndarray:
        """Return the rows' probabilities over the clusters, given those over the components."""
        if list(self.of_component) == list(range(len(self.names))):
            return components
        return collected((self._pooled(components[rows]) for rows in chunks(components)), len(components))

    def _pooled(self, components: np.ndarray) -> np.ndarray:
        """A cluster counts by its likeliest component. By their sum, a merge would draw rows from other clusters."""
        pooled = np.zeros((len(components), len(self.names)), components.dtype)
        np.maximum.at(pooled.T, np.array(self.of_component), components.T)
        return pooled / pooled.sum(axis=1, keepdims=True)

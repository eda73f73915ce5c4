"""The normalised cut of a partition: the sum, over its groups, of the share of their links that leave them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from deepcluster_core.toolkit.neighbours import Links
from deepcluster_core.toolkit.partitions import indicator


def links_between(links: Links, groups: np.ndarray, count: int | None = None) -> Links:
    """Return the weight of the links from each group to each, as a sparse matrix. `count` is as in `indicator`."""
    members = indicator(groups, count)
    return members.T @ links @ members


def normalised_cut(links: Links, groups: np.ndarray, count: int | None = None) -> float:
    """Return the cut, from 0 to the number of groups. An empty group counts as 1."""
    return float(Ties.of(links_between(links, groups, count).toarray()).cut.sum())


@dataclass(frozen=True)
class Ties:
    """How well groups hold together. Indexing it indexes both arrays, so that they broadcast."""

    inner: np.ndarray
    """The weight of the links that stay in each group."""
    volume: np.ndarray
    """The weight of all the links from each group."""

    @classmethod
    def of(cls, between: Any) -> Self:
        """Read them from the result of `links_between`, sparse or dense."""
        return cls(between.diagonal(), between.sum(axis=1))

    @property
    def kept(self) -> np.ndarray:
        """The share of each group's links that stay in it."""
        return self.inner / np.where(self.volume > 0, self.volume, 1)

    @property
    def cut(self) -> np.ndarray:
        """The share that leave it."""
        return 1 - self.kept

    def joined(self, other: Ties, between: np.ndarray) -> Ties:
        """Return the ties of unions, given the weight `between` their two halves. The links must be symmetric."""
        return Ties(self.inner + other.inner + 2 * between, self.volume + other.volume)

    def without(self, part: Ties, between: np.ndarray) -> Ties:
        """Return the ties of what remains when a part leaves, given the weight `between` the part and the rest."""
        return Ties(self.inner - part.inner - 2 * between, self.volume - part.volume)

    def __getitem__(self, index: Any) -> Ties:
        return Ties(self.inner[index], self.volume[index])

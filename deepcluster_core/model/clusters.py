"""From a model's components to the clusters that a user sees."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from deepcluster_core.data.rows import chunks
from deepcluster_core.data.spilling import collected

TIE_BREAK = 1e-6  # well above float32's rounding


@dataclass(frozen=True)
class ClusterMap:
    """Which cluster each component belongs to, and what the clusters are called.

    It is saved with the model. So clusters can be put in another order, merged and named without training again.
    """

    of_component: Sequence[int]
    names: Sequence[str]
    descriptions: Sequence[str] = ()
    named_by_user: Sequence[int] = ()

    def __post_init__(self) -> None:
        if set(self.of_component) != set(range(len(self.names))):
            raise ValueError("every cluster needs a name and at least one component")
        if len(self.descriptions) not in {0, len(self.names)}:
            raise ValueError("every cluster needs a description, or none")

    @classmethod
    def one_to_one(cls, count: int, names: Sequence[str] | None = None) -> Self:
        """Make each component a cluster."""
        return cls(list(range(count)), names or [f"Cluster {number}" for number in range(count)])

    @classmethod
    def by_size(cls, components: np.ndarray, smallest: int = 1) -> Self:
        """Number the clusters by falling size, given the rows' probabilities over the components.

        A component with fewer than `smallest` rows joins the one that its rows find next most likely.
        """
        assigned, count = components.argmax(axis=1), components.shape[1]
        home, sizes = np.arange(count), np.bincount(assigned, minlength=count)
        small = np.flatnonzero((sizes < smallest) & (smallest > 1))
        for component in sorted(small, key=lambda one: sizes[one]):
            others = np.flatnonzero((home == np.arange(count)) & (home != component))
            if sizes[component] < smallest and len(others) > 1:
                chances = components[home[assigned] == component][:, others].astype(np.float64)
                joined = others[np.lexsort((sizes[others], np.log(chances + 1e-45).sum(axis=0)))[-1]]
                home[home == component], sizes[joined] = joined, sizes[joined] + sizes[component]
        kept = sorted(set(home.tolist()), key=lambda one: (-sizes[one], one))
        return cls([kept.index(one) for one in home.tolist()], cls.one_to_one(len(kept)).names)

    def named(self, suggested: Sequence[tuple[str, str]], kept: Mapping[int, str]) -> Self:
        """Take the suggested names and descriptions, but for the names to keep. No two names will be alike."""
        names, taken = dict(kept), {name.casefold() for name in kept.values()}
        for cluster, (name, _) in enumerate(suggested):
            if cluster not in names:
                variants = itertools.chain([name], (f"{name} ({number})" for number in itertools.count(2)))
                names[cluster] = next(variant for variant in variants if variant.casefold() not in taken)
                taken.add(names[cluster].casefold())
        in_order = [names[cluster] for cluster in range(len(suggested))]
        return replace(self, names=in_order, descriptions=[description for _, description in suggested])

    def probabilities(self, components: np.ndarray) -> np.ndarray:
        """Return the rows' probabilities over the clusters, given those over the components."""
        if len(self.of_component) > len(self.names):
            return collected(
                (self._pooled(without_ties(components[rows])) for rows in chunks(components)), len(components)
            )
        order = np.argsort(self.of_component)
        return collected((without_ties(components[rows])[:, order] for rows in chunks(components)), len(components))

    def _pooled(self, components: np.ndarray) -> np.ndarray:
        """A cluster counts by its likeliest component. By their sum, a merge would draw rows from other clusters."""
        pooled = np.zeros((len(components), len(self.names)), components.dtype)
        np.maximum.at(pooled.T, np.array(self.of_component), components.T)
        return pooled / pooled.sum(axis=1, keepdims=True)


def without_ties(probabilities: np.ndarray) -> np.ndarray:
    """Give a tie to the first of its columns for good, so that no row moves when they are put in another order."""
    tied = np.flatnonzero((probabilities == probabilities.max(axis=1, keepdims=True)).sum(axis=1) > 1)
    if not len(tied):
        return probabilities
    untied = probabilities.copy()
    untied[tied, probabilities[tied].argmax(axis=1)] *= 1 + TIE_BREAK
    return untied

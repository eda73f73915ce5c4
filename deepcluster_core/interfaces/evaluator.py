"""An evaluator: from a run's result to scores and figures."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from deepcluster_core.data.dataset import Dataset
from deepcluster_core.data.labels import Labels
from deepcluster_core.interfaces.model import Model
from deepcluster_core.interfaces.section import Section
from deepcluster_core.interfaces.spec import PartUser
from deepcluster_core.interfaces.transform import State


@dataclass(frozen=True)
class Outcome:
    """The assignment of every row, and what made it."""

    model: Model
    codes: np.ndarray
    probabilities: np.ndarray
    labels: Labels | None
    split: np.ndarray | None
    """In a classifier, "train", "validation" or "test" for each row; otherwise None."""
    x: np.ndarray
    """The preprocessed rows."""
    preprocessing: Any
    """Its `steps` are pairs of a transform and its state, and `restore(x)` maps rows back to the data's own units."""
    dataset: Dataset | None = None
    """The raw rows. Figures and sections get them, and the scores of a stage do not."""
    repeats: Sequence[np.ndarray] = ()
    """In a consensus, each repeat's own probabilities. `model` and `codes` are then the first repeat's."""

    @cached_property
    def assigned(self) -> np.ndarray:
        """Each row's cluster, or the number of its class."""
        return self.probabilities.argmax(axis=1)


class Evaluator(PartUser):
    """Looks at results. Nothing that it returns reaches training.

    Its `standard_for` may be "clustering", "classifier", or "report" for every recipe that has one.
    """

    kind = "evaluator"

    def scores(self, outcome: Outcome) -> dict[str, Any]:
        """Return entries for `metrics.json`. Also called after each stage, for the scores per stage."""
        return {}

    def figures(self, outcome: Outcome) -> Iterator[tuple[str, Any]]:
        """Yield pairs of a file name, without its suffix, and a matplotlib figure."""
        yield from ()

    def sections(self, outcome: Outcome) -> Iterator[Section]:
        """Yield parts of the report. Called once, at the end."""
        yield from ()


class Combiner(Evaluator):
    """An evaluator that also makes one result of a run's repeats. It is saved with them, and assigns new rows.

    The one whose `standard_for` is "repeats" joins a recipe that has several and lists no combiner.
    """

    @abstractmethod
    def fit(self, repeats: Sequence[Outcome]) -> State:
        """Learn how to combine the repeats. Their outcomes come without labels."""

    @abstractmethod
    def combine(self, probabilities: Sequence[np.ndarray], state: State) -> np.ndarray:
        """Return the joint probabilities. A row's result must not depend on the other rows."""


class Counter(Evaluator):
    """An evaluator that chooses the number of clusters, before training and without labels.

    The one whose `standard_for` is "auto" joins a recipe that has `clusters: auto` and lists no counter.
    """

    @abstractmethod
    def count(self, x: np.ndarray, rng: np.random.Generator) -> tuple[int, Section]:
        """Return a number of clusters for these preprocessed rows, and the evidence."""

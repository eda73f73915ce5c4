"""An evaluator: from a run's result to scores and figures."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from deepcluster_core.data.labels import Labels
from deepcluster_core.interfaces.model import Model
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
    row_shape: tuple[int, ...]
    """The shape of one preprocessed row."""
    restore: Callable[[np.ndarray], np.ndarray]
    """Maps preprocessed rows back to the data's own shape and units."""
    repeats: Sequence[np.ndarray] = ()
    """In a consensus, each repeat's own probabilities. `model` and `codes` are then the first repeat's."""

    @property
    def assigned(self) -> np.ndarray:
        """Each row's cluster, or the number of its class."""
        return self.probabilities.argmax(axis=1)


class Evaluator(PartUser):
    """Looks at results. Nothing that it returns reaches training."""

    kind = "evaluator"

    standard_for: ClassVar[str | None] = None
    """With "clustering" or "classifier", it joins every such recipe without being listed.

    A combiner with "repeats" joins every recipe that has several, and lists no other combiner.
    """

    def scores(self, outcome: Outcome) -> dict[str, Any]:
        """Return entries for `metrics.json`. Also called after each stage, for the scores per stage."""
        return {}

    def figures(self, outcome: Outcome) -> Iterator[tuple[str, Any]]:
        """Yield pairs of a file name, without its suffix, and a matplotlib figure."""
        yield from ()


class Combiner(Evaluator):
    """An evaluator that also makes one result of a run's repeats. It is saved with them, and assigns new rows."""

    @abstractmethod
    def fit(self, repeats: Sequence[Outcome]) -> State:
        """Learn how to combine the repeats. Their outcomes come without labels."""

    @abstractmethod
    def combine(self, probabilities: Sequence[np.ndarray], state: State) -> np.ndarray:
        """Return the joint probabilities. A row's result must not depend on the other rows."""

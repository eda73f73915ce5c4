"""An evaluator: from a run's result to scores and figures."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from deepcluster_core.data.dataset import Dataset
from deepcluster_core.data.labels import Labels
from deepcluster_core.data.preprocessing import Preprocessing
from deepcluster_core.data.rows import Rows
from deepcluster_core.interfaces.model import Model
from deepcluster_core.interfaces.result import Result
from deepcluster_core.interfaces.section import Section
from deepcluster_core.interfaces.spec import PartUser
from deepcluster_core.interfaces.transform import State


@dataclass(frozen=True)
class Outcome:
    """What an evaluator looks at: the result for every row, and what made it."""

    model: Model
    """The trained parts."""
    codes: np.ndarray
    """Each row's embedding."""
    probabilities: np.ndarray
    """Each row's probabilities over the clusters or classes."""
    labels: Labels | None
    """None if the data has none."""
    split: np.ndarray | None
    """In a classifier, "train", "validation" or "test" for each row; otherwise None."""
    x: np.ndarray
    """The preprocessed rows."""
    preprocessing: Preprocessing
    """The fitted transforms."""
    dataset: Dataset | None = None
    """The raw rows, with their kind and side columns. Only `figures` and `sections` get them."""
    repeats: Sequence[np.ndarray] = ()
    """In a consensus, each repeat's own probabilities. `model` and `codes` are then the first repeat's."""
    finished: Result | None = None
    """What the finished model makes of the rows. It is None while training goes on; `result` never is."""
    side: Mapping[str, Rows] = field(default_factory=dict)
    """The side columns that the recipe's components name in `side_columns`, as numbers."""

    @cached_property
    def result(self) -> Result:
        """Each row's cluster and confidence. Once training has finished, also its name and outlier score."""
        if self.finished and self.finished.probabilities is self.probabilities:
            return self.finished
        return Result(self.probabilities)

    @property
    def assigned(self) -> np.ndarray:
        """Each row's cluster, or the number of its class."""
        return self.result.cluster


@dataclass(frozen=True)
class Headline:
    """A score to show at the top of the report."""

    score: str
    """Its key in what `scores` returns."""
    caption: str
    """What the report calls it."""
    percent: bool = False
    """Show a share as a percentage."""


class Evaluator(PartUser):
    """Looks at results. Nothing that it returns reaches training.

    Its `standard_for` may be "clustering", "classifier", or "report" for every recipe that has one.
    """

    kind = "evaluator"

    headlines: ClassVar[Sequence[Headline]] = ()
    """Its main scores. The terminal shows the first for each stage, and a sweep's table leaves out the others."""
    leading_figure: ClassVar[str | None] = None
    """The name of a figure to put at the top of the report, beside the clusters' sizes."""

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


class Chooser(Evaluator):
    """An evaluator that compares a recipe's trained `candidates`, without labels. The run saves the one it chooses.

    The one whose `standard_for` is "candidates" joins a recipe that has some and lists no chooser.
    """

    @abstractmethod
    def choose(self, candidates: Mapping[str, Outcome], rng: np.random.Generator) -> tuple[str, Section]:
        """Return the best one's name, and the evidence. They may differ in their rows' features and in their K."""

"""An evaluator: from a run's result to scores and figures."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Literal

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
    """The raw rows, with their kind and side columns. Only `figures`, `sections` and `names` get them."""
    repeats: Sequence[np.ndarray] = ()
    """In a consensus, each repeat's own probabilities. `model` and `codes` are then the first repeat's."""
    finished: Result | None = None
    """What the finished model makes of the rows. It is None while training goes on; `result` never is."""
    side: Mapping[str, Rows] = field(default_factory=dict)
    """The side columns that the recipe's components name in `side_columns`, as numbers."""
    of_component: Sequence[int] = ()
    """In a finished run, the cluster of each of the prior's components: clusters are numbered by falling size."""
    counted: bool = False
    """Whether a counter has chosen the number of clusters, and so has given its own evidence."""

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
    compares: bool = True
    """A higher value means a better run. A sweep's summary has a table for each such score."""


class Evaluator(PartUser):
    """Looks at results. Nothing that it returns reaches training.

    Its `standard_for` may be "clustering", "classifier", or "report" for every recipe that has one.
    """

    kind = "evaluator"

    headlines: ClassVar[Sequence[Headline]] = ()
    """Its main scores. The terminal shows the first for each stage, and a sweep's table leaves out the others."""
    leading_figure: ClassVar[str | None] = None
    """The name of a figure that the report leaves out if it has a map to explore, which shows the same."""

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


@dataclass(frozen=True)
class Bounds:
    """What the user allows a counter."""

    fewest: int = 2
    """The least number of clusters."""
    most: int | None = None
    """The largest, if one was given."""
    smallest: int = 1
    """The fewest rows that a cluster may have."""


class Counter(Evaluator):
    """An evaluator that chooses the number of clusters, without labels.

    The one whose `standard_for` is "auto" joins a recipe that has `clusters: auto` or a range, and lists no counter.
    """

    among: Literal["codes", "rows"] = "codes"
    """Count among the codes after the recipe's pretraining, if it has any, or else among the preprocessed rows."""

    @abstractmethod
    def count(self, x: np.ndarray, rng: np.random.Generator) -> tuple[int, Section]:
        """Return a number of clusters for these rows, and the evidence."""

    def count_within(self, x: np.ndarray, bounds: Bounds, rng: np.random.Generator) -> tuple[int, Section]:
        """Do the same within bounds. Unless a counter knows better, its number is moved to the nearest allowed one."""
        count, evidence = self.count(x, rng)
        return max(bounds.fewest, min(count, bounds.most or count)), evidence


class Calibrator(Evaluator):
    """An evaluator that makes a clustering's probabilities honest. It is saved with the model.

    A run with repeats has their vote instead.
    """

    @abstractmethod
    def fit(self, outcome: Outcome, rng: np.random.Generator) -> tuple[State, Section]:
        """Learn from the outcome, which comes without labels. Return the state, and what the report should say."""

    @abstractmethod
    def calibrate(self, codes: np.ndarray, probabilities: np.ndarray, state: State) -> np.ndarray:
        """Return new probabilities with the same likeliest cluster. A row's must not depend on the other rows."""


class Namer(Evaluator):
    """An evaluator that names and describes a clustering's clusters. Of several in a recipe, the last one does."""

    @abstractmethod
    def names(self, outcome: Outcome) -> Sequence[tuple[str, str]]:
        """Return a short name and a sentence for each cluster. A name that comes twice gets a number."""


class Chooser(Evaluator):
    """An evaluator that compares a recipe's trained `candidates`, without labels. The run saves the one it chooses.

    The one whose `standard_for` is "candidates" joins a recipe that has some and lists no chooser.
    """

    @abstractmethod
    def choose(self, candidates: Mapping[str, Outcome], rng: np.random.Generator) -> tuple[str, Section]:
        """Return the best one's name, and the evidence. They may differ in their rows' features and in their K."""

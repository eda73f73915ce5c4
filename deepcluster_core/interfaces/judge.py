"""A judge: how good a partition is, without labels. Unlike an evaluator's scores, its verdicts steer a run."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np

from deepcluster_core.interfaces.spec import Spec


class Judge(Spec):
    """Chooses among a stage's starts, and tells whether its updates have to be undone."""

    kind = "judge"

    @abstractmethod
    def costs(
        self, x: np.ndarray, codes: np.ndarray, clusters: int, rng: np.random.Generator
    ) -> Callable[[np.ndarray], float]:
        """Given the rows and their codes at the stage's start, return a function of their clusters. Lower is better."""

    @abstractmethod
    def collapsed(self, before: float, after: float) -> bool:
        """Tell from the costs whether the updates did harm."""

"""A graph: which rows are alike. Losses and judges take one as an option."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np

from deepcluster_core.interfaces.spec import Spec


class Graph(Spec):
    """Says which rows are each other's neighbours."""

    kind = "graph"

    @abstractmethod
    def neighbours(self, x: np.ndarray, codes: Callable[[], np.ndarray], rng: np.random.Generator) -> np.ndarray:
        """Return the indices of each row's neighbours, given the rows and a function that encodes them all."""

"""Changes to rows: fitted preprocessing, which is saved with the run, and random augmentation."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np

from deepcluster_core.data.rows import Form, Rows
from deepcluster_core.interfaces.spec import Spec, Tensor

State = dict[str, np.ndarray]


class Transform(Spec):
    """Preprocessing in NumPy. All that it learns is a mapping of arrays, so saving needs no pickle."""

    kind = "transform"

    reads: ClassVar[frozenset[Form]] = frozenset()
    """With "sparse" or "table", it gets rows of that form as they are. Otherwise it gets an array.

    The transform whose `standard_for` is "table" goes first wherever a table meets one that does not read tables.
    """

    @abstractmethod
    def fit(self, x: Rows, labels: np.ndarray | None) -> State:
        """Learn from the training rows. A supervised transform gets the labelled ones, and their labels."""

    @abstractmethod
    def apply(self, x: Rows, state: State) -> np.ndarray:
        """Transform a chunk of rows, whose numbers are float64. A row's result must not depend on the other rows."""

    def restore(self, x: np.ndarray, state: State) -> np.ndarray:
        """Undo `apply` as far as possible, for pictures."""
        return x

    def kind_of_data(self, x: Rows) -> str:
        """For the transform that is standard for tables: return the KIND whose recipe `default_KIND` suits this one."""
        return "table"

    def describe(self, state: State) -> dict[str, str]:
        """Say what is done with each column, for the terminal, `metrics.json` and the report."""
        return {}


class Augmentation(Spec):
    """A random change to each training batch, made on the device."""

    kind = "augmentation"

    @abstractmethod
    def apply(self, x: Tensor, seed: Any) -> Tensor:
        """Return the changed rows. Pass `seed` to `keras.random`."""

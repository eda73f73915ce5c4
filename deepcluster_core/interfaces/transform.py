"""Changes to rows: fitted preprocessing, which is saved with the run, and random augmentation."""

from abc import abstractmethod
from typing import Any

import numpy as np

from deepcluster_core.interfaces.spec import Spec, Tensor

State = dict[str, np.ndarray]


class Transform(Spec):
    """Preprocessing in NumPy. All that it learns is a mapping of arrays, so saving needs no pickle."""

    kind = "transform"

    @abstractmethod
    def fit(self, x: np.ndarray, labels: np.ndarray | None) -> State:
        """Learn from the training rows. A supervised transform gets the labelled ones, and their labels."""

    @abstractmethod
    def apply(self, x: np.ndarray, state: State) -> np.ndarray:
        """Transform a chunk of float64 rows. A row's result must not depend on the other rows."""

    @abstractmethod
    def restore(self, x: np.ndarray, state: State) -> np.ndarray:
        """Undo `apply` as far as possible, for pictures."""


class Augmentation(Spec):
    """A random change to each training batch, made on the device."""

    kind = "augmentation"

    @abstractmethod
    def apply(self, x: Tensor, seed: Any) -> Tensor:
        """Return the changed rows. Pass `seed` to `keras.random`."""

"""Changes to rows: fitted preprocessing, which is saved with the run, and random augmentation."""

from abc import abstractmethod
from typing import Any, ClassVar

import numpy as np

from deepcluster_core.data.rows import Form, Rows
from deepcluster_core.interfaces.spec import Spec, Tensor

State = dict[str, np.ndarray]
"""What a transform or a combiner has learned. It is saved with the model."""


class Transform(Spec):
    """Preprocessing in NumPy. All that it learns is a mapping of arrays, so saving needs no pickle.

    The one whose `standard_for` is "table" is put first in a recipe that gets a table and does not read tables.
    """

    kind = "transform"

    reads: ClassVar[frozenset[Form]] = frozenset()
    """With "sparse" or "table", it gets rows of that form as they are. Otherwise it gets an array."""

    costly: ClassVar[bool] = False
    """`apply` is slow, as a pretrained network is. Its results are cached on disk, and later runs reuse them."""

    reads_side: ClassVar[bool] = False
    """`fit` and `apply` get a third argument, `side`, with the rows' side columns. New rows may come without any."""

    makes_side: ClassVar[frozenset[str]] = frozenset()
    """The names of side columns that `side_column` can make for the recipe's losses."""

    @abstractmethod
    def fit(self, x: Rows, labels: np.ndarray | None) -> State:
        """Learn from the training rows. A supervised transform gets the labelled ones, and their labels."""

    @abstractmethod
    def apply(self, x: Rows, state: State) -> Rows:
        """Transform a chunk of rows, whose numbers are float64, into an array or a sparse matrix.

        A row's result must not depend on the other rows.
        """

    def restore(self, x: np.ndarray, state: State) -> np.ndarray:
        """Undo `apply` as far as possible, for pictures."""
        return x

    def as_keras(self, x: Tensor, state: State) -> Tensor | None:
        """For `export`: do what `apply` does to a symbolic tensor, with Keras's own layers. None means it cannot."""
        return None

    def side_column(self, name: str, x: Rows, state: State) -> Rows:
        """Return one of `makes_side`, given all the rows as they reach this transform."""
        raise NotImplementedError

    def oddness(self, x: Rows, state: State) -> np.ndarray:
        """For a table's first transform: say how far each raw row's oddest cell is from the usual, for `outlier`.

        Any scale will do on which 0 is usual and about 1 the edge of the training rows. An empty row has infinity.
        """
        return np.zeros(x.shape[0])

    def drifted(self, x: Rows, state: State) -> list[str]:
        """For a table's first transform: name the columns in which these new rows differ from the training rows."""
        return []

    def depends_on(self, state: State) -> list[str]:
        """For a `costly` transform: describe what decides its result besides its code, options, state and rows."""
        return []

    def describe(self, state: State) -> dict[str, str]:
        """Say what is done with each column, for the terminal, `metrics.json` and the report.

        Begin each text with "number:", "date:", "category:", "text:" or "ignored:", and the report will follow it.
        """
        return {}


class Augmentation(Spec):
    """A random change to each training batch, made on the device."""

    kind = "augmentation"

    @abstractmethod
    def apply(self, x: Tensor, seed: Any) -> Tensor:
        """Return the changed rows. Pass `seed` to `keras.random`."""

"""A loss: a number per row, for an update to minimise."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
from pydantic import Field

from deepcluster_core.data.rows import Rows
from deepcluster_core.interfaces.model import Batch, Model
from deepcluster_core.interfaces.spec import PartUser, Tensor

Columns = Mapping[str, np.ndarray]
"""What a loss remembers between rounds: named arrays with an entry per training row."""


@dataclass(frozen=True)
class Survey:
    """All the training rows, between two rounds of a stage. A round is an epoch, or on small data a few."""

    x: np.ndarray
    """The preprocessed rows."""
    model: Model
    """The parts, as they are now."""
    columns: Columns
    """What this loss returned last time, and so its only memory. Empty at first."""
    progress: float
    """The share of the stage's epochs that is done."""
    clusters: int
    """Their number."""
    rng: np.random.Generator
    """The source of randomness for this round."""
    codes: Callable[[], np.ndarray]
    """Returns the codes of the clean rows. The encoder runs once, however many losses ask."""
    per_code: Callable[[Callable[[Tensor], Tensor]], np.ndarray]
    """Applies a row-wise Keras function, such as `model.prior.probabilities`, to all those codes."""
    side: Mapping[str, Rows] = field(default_factory=dict)
    """The side columns that the recipe's components name in `side_columns`, for all those rows."""


class Loss(PartUser):
    """A number per row, for a gradient update to minimise. It owns no weights."""

    kind = "loss"

    weight: float = Field(default=1.0, ge=0)
    """Its factor in the update's objective. `name: 20` is short for `name: {weight: 20}`."""

    @abstractmethod
    def values(self, model: Model, batch: Batch) -> Tensor:
        """Return one value per row, computed with `keras.ops`."""

    def refresh(self, survey: Survey) -> Columns:
        """Before each round, compute columns from all the rows. `batch.columns` then holds the batch's share."""
        return {}

    def done(self, before: Columns, after: Columns) -> str | None:
        """Given two successive results of `refresh`, return a reason to end the stage, if there is one."""
        return None

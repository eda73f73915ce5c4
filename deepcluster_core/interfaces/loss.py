"""A loss: a number per row, for an update to minimise."""

from abc import abstractmethod

from pydantic import Field

from deepcluster_core.interfaces.model import Batch, Model
from deepcluster_core.interfaces.spec import PartUser, Tensor


class Loss(PartUser):
    """Owns no weights. Sums over features; the engine averages over rows."""

    kind = "loss"

    weight: float = Field(default=1.0, ge=0)
    """Its factor in the update's objective. `name: 20` is short for `name: {weight: 20}`."""

    @abstractmethod
    def values(self, model: Model, batch: Batch) -> Tensor:
        """Return one value per row, computed with `keras.ops`."""

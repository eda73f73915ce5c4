"""An update: one way of changing variables from a batch."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from deepcluster_core.interfaces.model import Batch, Context
from deepcluster_core.interfaces.spec import PartUser, Spec, Tensor


class Updater(ABC):
    """An update at work in one stage."""

    variables: Sequence[Any] = ()
    """Keras variables of its own, such as momentum. The compiled step has to know them."""

    @abstractmethod
    def step(self, batch: Batch) -> dict[str, Tensor]:
        """Change variables with `assign`, and return named scalars for the history. This is compiled."""

    def measure(self, training: Tensor, validation: Tensor) -> dict[str, Tensor]:
        """Return more scalars from samples of training and validation rows, after each epoch of a classifier."""
        return {}


class Update(PartUser):
    """Builds an `Updater` for each stage that lists it."""

    kind = "update"

    fresh_codes: bool = False
    """Encode the batch again, instead of reusing the codes of an earlier update in the same step."""

    @abstractmethod
    def build(self, context: Context) -> Updater:
        """Import Keras and create the update's state."""

    def components(self) -> list[Spec]:
        """Return the update and the components inside it."""
        return [self]

    @classmethod
    def _expand(cls, value: Any) -> Any:
        return {"use": "gradient", **value} if isinstance(value, dict) else super()._expand(value)

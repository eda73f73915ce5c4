"""The update that the core itself provides: a gradient step on a weighted sum of losses."""

from typing import Any, Literal

from pydantic import Field, field_validator

from deepcluster_core.interfaces.loss import Loss
from deepcluster_core.interfaces.model import Context
from deepcluster_core.interfaces.options import Options, Share
from deepcluster_core.interfaces.spec import Spec
from deepcluster_core.interfaces.update import Update, Updater


class Descent(Options):
    """The optimizer's options, for any component that descends a gradient."""

    optimizer: Literal["adam", "sgd"] = "adam"
    """The update rule."""
    learning_rate: float = Field(default=1e-3, gt=0)
    """The peak rate."""
    momentum: Share = 0.9
    """SGD's momentum, or Adam's beta1."""
    schedule: Literal["cosine", "constant"] = "cosine"
    """'cosine' warms up over the first 5% of the stage, then decays to 0."""
    weight_decay: float = Field(default=0.0, ge=0)
    """Each step shrinks the weights by this times the rate."""

    def minimise(self, *losses: Loss, train: list[str]) -> Gradient:
        """Return a gradient update with these options."""
        options = {name: getattr(self, name) for name in Descent.model_fields}
        return Gradient(train=train, losses={loss.name: loss for loss in losses}, **options)


class Gradient(Descent, Update):
    """Minimise a weighted sum of losses over the named parts. An update without `use` is this one."""

    name = "gradient"

    train: list[str] = Field(min_length=1)
    """The parts whose weights change."""
    losses: dict[str, Loss] = Field(min_length=1)
    """Each loss's name, with its weight or its options."""

    @field_validator("losses", mode="before")
    @classmethod
    def _named_by_their_keys(cls, losses: Any) -> Any:
        if not isinstance(losses, dict):
            return losses
        return {name: _spelt_out(name, loss) for name, loss in losses.items()}

    def components(self) -> list[Spec]:
        """Return the update and its losses."""
        return [self, *self.losses.values()]

    def build(self, context: Context) -> Updater:
        """Create an optimizer for the parts' weights."""
        from deepcluster_core.training.gradient import GradientUpdater

        return GradientUpdater(self, context)


def _spelt_out(name: str, loss: Any) -> Any:
    if isinstance(loss, Loss):
        return loss
    options = loss if isinstance(loss, dict) else {"weight": loss}
    return {"use": name, **options}

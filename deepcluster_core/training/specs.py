"""The two components that the core itself provides: the plain stage and the gradient update."""

from collections.abc import Iterator
from typing import Any, Literal

from pydantic import Field, field_validator

from deepcluster_core.interfaces.judge import Judge
from deepcluster_core.interfaces.loss import Loss
from deepcluster_core.interfaces.model import Context
from deepcluster_core.interfaces.options import Options, Share
from deepcluster_core.interfaces.spec import Spec
from deepcluster_core.interfaces.stage import Pretrainer, Stage
from deepcluster_core.interfaces.transform import Augmentation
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

    def minimise(self, *losses: Loss, train: list[str]) -> "Gradient":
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
        return {
            name: loss
            if isinstance(loss, Loss)
            else {"use": name, **(loss if isinstance(loss, dict) else {"weight": loss})}
            for name, loss in losses.items()
        }

    def components(self) -> list[Spec]:
        """Return the update and its losses."""
        return [self, *self.losses.values()]

    def build(self, context: Context) -> Updater:
        """Create an optimizer for the parts' weights."""
        from deepcluster_core.training.descent import GradientUpdater

        return GradientUpdater(self, context)


class PlainStage(Pretrainer):
    """Fit some parts, then apply updates to each batch. An entry of `stages` without `use` is this one."""

    name = "stage"

    init: list[str] = []
    """The parts to fit on the current codes first."""
    updates: dict[str, Update] = {}
    """Applied to each batch, in this order."""
    augment: list[Augmentation] = []
    """Random changes to what the encoder sees. Losses still compare with the clean rows."""
    patience: int | None = Field(default=None, ge=1)
    """In a classifier: stop after this many epochs without a lower validation error, and keep the best weights."""
    judge: Judge | None = None
    """Chooses among the `starts`, and undoes the updates if they make the clusters collapse."""
    starts: int = Field(default=1, ge=1, le=100)
    """Run `init` this many times, and keep what the judge finds best."""

    def components(self) -> list[Spec]:
        """Return the stage, its judge, its augmentations, its updates and their losses."""
        inside = (spec for update in self.updates.values() for spec in update.components())
        return [self, *filter(None, [self.judge]), *self.augment, *inside]

    def stages(self, context: Context, x: Any) -> Iterator[Stage]:
        """Yield the one stage."""
        yield Stage(
            self,
            self.updates,
            init=self.init,
            augment=self.augment,
            patience=self.patience,
            judge=self.judge,
            starts=self.starts,
        )

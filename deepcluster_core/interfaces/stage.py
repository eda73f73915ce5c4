"""Stages: the ones that a recipe spells out, and pretrainers, which expand into several."""

import math
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from pydantic import Field

from deepcluster_core.interfaces.judge import Judge
from deepcluster_core.interfaces.model import Context
from deepcluster_core.interfaces.options import Options, refusal
from deepcluster_core.interfaces.spec import PartUser, Spec, Tensor
from deepcluster_core.interfaces.transform import Augmentation
from deepcluster_core.interfaces.update import Update


class EarlierRun(Options):
    """A finished run whose weights a stage takes before it does anything else."""

    name = "start_from"

    run: str
    """The run's folder, relative to the recipe's file."""
    after: str | None = None
    """Take the weights as they were at the end of this stage of that run, and not the final ones."""
    parts: list[str] = []
    """The parts to take. The default is the encoder and any decoder."""

    @classmethod
    def _read(cls, value: Any, handler: Callable[[Any], Self], context: Any) -> Self:
        if isinstance(value, str):
            raise refusal([((), f"write it as {{run: {value}}}.")])
        return super()._read(value, handler, context)

    def chosen(self, kinds: Mapping[str, str]) -> list[str]:
        """Return the names of the parts to take, given each part's kind."""
        return self.parts or [name for name, kind in kinds.items() if kind in {"encoder", "decoder"}]


class Pretrainer(PartUser):
    """An entry under a recipe's `stages`. It yields the stages for the engine to run."""

    kind = "pretrainer"

    epochs: int = Field(default=10, ge=1, le=100_000)
    """Passes over the training rows."""
    batch_size: int = Field(default=256, ge=1, le=65_536)
    """Rows per step."""
    min_steps: int = Field(default=0, ge=0, le=10_000_000)
    """Add epochs until there are this many steps, so that small data trains long enough."""
    start_from: EarlierRun | None = None
    """First take weights from an earlier run: `{run: FOLDER, after: STAGE, parts: [...]}`."""

    @abstractmethod
    def stages(self, context: Context, x: Any) -> Iterator[Stage]:
        """Yield stages, given the training rows. Each has run by the time the generator continues."""

    def epochs_on(self, rows: int) -> int:
        """Return the number of epochs that this many rows get."""
        steps_per_epoch = math.ceil(rows / self.batch_size)
        return max(self.epochs, math.ceil(self.min_steps / steps_per_epoch))

    def needs_keras(self) -> bool:
        """Return False if its stages have no updates, and it does not use Keras itself."""
        return True

    def components(self) -> list[Spec]:
        """Return the entry and the components inside it."""
        return [self]

    @classmethod
    def _expand(cls, value: Any) -> Any:
        return {"use": "stage", **value} if isinstance(value, dict) else super()._expand(value)


@dataclass(frozen=True)
class Stage:
    """What the engine runs: fit the parts in `init`, then apply the updates, in order, to each batch."""

    schedule: Pretrainer
    """Gives `epochs`, `batch_size` and `min_steps`."""
    updates: Mapping[str, Update]
    """Applied to each batch, in this order."""
    name: str = ""
    """Tells apart the stages of one pretrainer."""
    init: Sequence[str] = ()
    """The parts to fit first."""
    augment: Sequence[Augmentation] = ()
    """Random changes to what the encoder sees."""
    patience: int | None = None
    """In a classifier, stop after this many epochs without a lower validation error."""
    judge: Judge | None = None
    """Chooses among the `starts`, and undoes a collapse."""
    starts: int = 1
    """How often to run `init`."""
    parts: Mapping[str, Any] = field(default_factory=dict)
    """Layers that exist for this stage only. Updates find them by name, and one with a part's name stands in for it."""
    inputs: Callable[[Tensor], Tensor] | None = None
    """Replaces the rows, once, with a function of them, such as the output of frozen layers."""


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
        judges = [self.judge] if self.judge else []
        in_updates = [spec for update in self.updates.values() for spec in update.components()]
        return [self, *judges, *self.augment, *in_updates]

    def needs_keras(self) -> bool:
        """Only updates do."""
        return bool(self.updates)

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

"""What the engine tells whoever is watching."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

Facts = dict[str, Any]
"""What a piece of work reports, for `metrics.json`."""


@dataclass(frozen=True)
class Position:
    """How far a stage has come. Epochs count from 1."""

    stage: str
    epoch: int
    epochs: int
    step: int
    steps: int
    seconds: float
    values: dict[str, float]
    """The means over this epoch so far."""

    @property
    def ends_epoch(self) -> bool:
        """Whether the epoch is complete."""
        return self.step * self.epochs == self.epoch * self.steps

    @property
    def seconds_left(self) -> float:
        """An estimate for the rest of the stage."""
        return self.seconds * (self.steps - self.step) / self.step


Watch = Callable[[Position], None]


def prefixed(watch: Watch, prefix: str) -> Watch:
    """Return a watcher that says whose stage it is, such as a repeat's. It can be sent to another process."""
    return functools.partial(_watch_with_prefix, watch, prefix)


def _watch_with_prefix(watch: Watch, prefix: str, position: Position) -> None:
    watch(replace(position, stage=f"{prefix}, {position.stage}"))

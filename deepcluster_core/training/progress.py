"""What the engine tells whoever is watching."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

Facts = dict[str, Any]
"""What a piece of work reports, for `metrics.json`."""


@dataclass(frozen=True)
class Position:
    """How far a stage has come. Epochs count from 1."""

    stage: str
    """Its name in the recipe."""
    epoch: int
    """The one in progress."""
    epochs: int
    """The most that the stage will run."""
    step: int
    """The steps that it has taken."""
    steps: int
    """The most that it will take."""
    seconds: float
    """Since it began."""
    values: dict[str, float]
    """The losses' means over this epoch so far, and at its end any scores."""
    owner: dict[str, Any] = field(default_factory=dict)
    """Its "candidate" and its "repeat", if the recipe has several."""

    @property
    def title(self) -> str:
        """The stage with its owner."""
        owners = [f"repeat {value}" if key == "repeat" else value for key, value in self.owner.items()]
        return ", ".join([*owners, self.stage])

    @property
    def line(self) -> dict[str, Any]:
        """What `history.csv` says of it."""
        return {
            **self.owner,
            "stage": self.stage,
            "epoch": self.epoch,
            "seconds": round(self.seconds, 3),
            **self.values,
        }

    @property
    def ends_epoch(self) -> bool:
        """Whether the epoch is complete."""
        return self.step * self.epochs == self.epoch * self.steps

    @property
    def seconds_left(self) -> float:
        """An estimate for the rest of the stage."""
        return self.seconds * (self.steps - self.step) / self.step


Watch = Callable[[Position], None]


def owned(watch: Watch, **owner: Any) -> Watch:
    """Return a watcher that says whose stage it is, such as a repeat's. It can be sent to another process."""
    return functools.partial(_watch_with_owner, watch, owner)


def together(*watchers: Watch) -> Watch:
    """Return one watcher that tells them all."""
    return functools.partial(_tell_each, watchers)


def _watch_with_owner(watch: Watch, owner: dict[str, Any], position: Position) -> None:
    watch(replace(position, owner=owner | position.owner))


def _tell_each(watchers: tuple[Watch, ...], position: Position) -> None:
    for watch in watchers:
        watch(position)

"""What the engine tells whoever is watching."""

from dataclasses import dataclass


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

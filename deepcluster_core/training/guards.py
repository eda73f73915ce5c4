"""Reasons to end a stage before its last epoch: divergence, and no more gain on the validation rows."""

import contextlib
import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from deepcluster_core.device.backend import OperationError
from deepcluster_core.device.variables import assign, values_of
from deepcluster_core.errors import RunError
from deepcluster_core.interfaces.model import Model

MAX_GROWTH = 1e3


class DivergenceGuard:
    """Compares a stage's losses and weights with their start.

    Waiting for NaN is not enough: Adam keeps a hopeless loss finite, and saturated units keep it small.
    """

    def __init__(self, stage: str, model: Model) -> None:
        self.stage, self.model = stage, model
        self.first_values: dict[str, float] = {}
        self.first_weights = self._largest_weights()

    def check_values(self, values: Mapping[str, float]) -> None:
        """Raise `RunError` if a loss has run away from its first value."""
        for name, value in values.items():
            if _ran_away(value, self.first_values.setdefault(name, value)):
                raise self._error(f"'{name}' went from {self.first_values[name]:.4g} to {value:.4g}")

    def check_weights(self) -> None:
        """Raise `RunError` if a part's weights have run away."""
        for name, largest in self._largest_weights().items():
            if _ran_away(largest, self.first_weights[name]):
                losses = ", ".join(f"'{loss}'" for loss in self.first_values)
                raise self._error(f"training on {losses} drove the weights of '{name}' to {largest:.4g}")

    @contextlib.contextmanager
    def naming_the_stage(self) -> Iterator[None]:
        """A step that fails on the way reports no loss, so the weights have to show whether it diverged."""
        try:
            yield
        except OperationError as error:
            self.check_weights()
            raise RunError(
                f"The stage '{self.stage}' failed. {error} If it diverged, lower its learning_rate, or scale the data."
            ) from error

    def _largest_weights(self) -> dict[str, float]:
        return {
            name: max((float(abs(weight.numpy()).max()) for weight in part.trainable_weights), default=0.0)
            for name, part in self.model.parts.items()
        }

    def _error(self, what: str) -> RunError:
        return RunError(f"The stage '{self.stage}' diverged: {what}. Lower its learning_rate, or scale the data.")


def _ran_away(value: float, start: float) -> bool:
    return not math.isfinite(value) or abs(value) > MAX_GROWTH * max(abs(start), 1.0)


class Best(NamedTuple):
    """The epoch with the lowest validation error so far."""

    error: float
    epoch: int
    values: list[np.ndarray]


class EarlyStopping:
    """Remembers the weights of the best epoch."""

    def __init__(self, model: Model, patience: int) -> None:
        self.weights = [weight for part in model.parts.values() for weight in part.weights]
        self.patience, self.best = patience, Best(math.inf, 0, [])

    def should_stop(self, epoch: int, error: float) -> bool:
        """Record an epoch. Of two with the same error the later wins, as it has trained longer."""
        if error <= self.best.error:
            self.best = Best(error, epoch, values_of(self.weights))
        return epoch - self.best.epoch >= self.patience

    def restore(self) -> None:
        """Put the best weights back."""
        assign(self.weights, self.best.values)

"""The training loop that every method shares."""

import functools
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import keras
import numpy as np
from keras import ops

from deepcluster_core.data.labels import UNLABELLED
from deepcluster_core.interfaces.loss import Columns
from deepcluster_core.interfaces.model import Batch, Context
from deepcluster_core.interfaces.spec import Tensor
from deepcluster_core.interfaces.stage import Stage
from deepcluster_core.randomness import random_stream
from deepcluster_core.training.backend import backend
from deepcluster_core.training.guards import DivergenceGuard, EarlyStopping
from deepcluster_core.training.inference import Network, over_rows
from deepcluster_core.training.progress import Position
from deepcluster_core.training.refreshing import Refresher

# A call should be long enough to hide its overhead, and short enough for the progress bar and Ctrl-C.
STEPS_PER_CALL = 64 if backend.device() == "CPU" else 1024
MEASURED_ROWS = 1000
ROUND_STEPS = 50  # targets that are refreshed more often follow the noise, and seem to have settled


@dataclass(frozen=True)
class Examples:
    """Preprocessed rows. Only a classifier's have labels, so no label can steer a clustering."""

    x: np.ndarray
    labels: np.ndarray | None = None

    def labelled(self) -> "Examples":
        """Return the rows that have a label."""
        assert self.labels is not None, "recipe validation lets only classifiers use labels"
        known = self.labels != UNLABELLED
        return self if known.all() else Examples(self.x[known], self.labels[known])


class CompiledStage:
    """A stage's updates as one compiled step, and its rows on the device."""

    def __init__(self, stage: Stage, context: Context, columns: dict[str, np.ndarray]) -> None:
        self.stage = stage
        self.model = replace(context.model, parts={**context.model.parts, **stage.parts})
        self.columns: dict[str, Tensor] = {}
        self.place(columns)
        self.rows = len(columns["x"])
        self.batch_size = min(stage.schedule.batch_size, self.rows)
        self.steps_per_epoch = math.ceil(self.rows / self.batch_size)
        self.epochs = max(stage.schedule.epochs, math.ceil(stage.schedule.min_steps / self.steps_per_epoch))
        self.steps = self.epochs * self.steps_per_epoch
        self.seed = keras.random.SeedGenerator(context.seed())
        context = replace(context, steps=self.steps, steps_per_epoch=self.steps_per_epoch, fuse=backend.fuse)
        self.updaters = {
            name: update.build(replace(context, model=self.model.choosing(update.using)))
            for name, update in stage.updates.items()
        }
        own = [variable for updater in self.updaters.values() for variable in updater.variables]
        self.names: list[str] = []
        self._run = backend.compile_steps(self._step, [*self.model.variables, *own, self.seed.state])
        self.measure = backend.compile(self._measure, self.model.variables)

    def place(self, columns: Columns) -> None:
        """Put columns on the device."""
        self.columns |= {name: ops.convert_to_tensor(column) for name, column in columns.items()}

    def epoch(self, rng: np.random.Generator, first: bool) -> Iterator[tuple[int, dict[str, float]]]:
        """Train for an epoch. After each call, yield its number of steps and their mean values.

        The last batch is completed with the epoch's first rows, so every batch is full and real. The stage's
        first step is a call of its own, which shows the losses before any change.
        """
        batches = np.resize(rng.permutation(self.rows), (self.steps_per_epoch, self.batch_size)).astype(np.int32)
        shape = (min(STEPS_PER_CALL, len(batches)), self.batch_size)
        for indices in filter(len, np.split(batches, range(int(first), len(batches), STEPS_PER_CALL))):
            sums = self._run(self.columns, np.resize(indices, shape), len(indices))
            yield len(indices), dict(zip(self.names, (ops.convert_to_numpy(sums) / len(indices)).tolist(), strict=True))

    def _augment(self, x: Tensor) -> Tensor:
        for augmentation in self.stage.augment:
            x = augmentation.apply(x, self.seed)
        return x

    def _step(self, whole: dict[str, Tensor], indices: Tensor) -> Tensor:
        columns = {name: ops.take(column, indices, axis=0) for name, column in whole.items()}
        x, rows = columns["x"], functools.partial(ops.take, whole["x"], axis=0)
        batch = Batch(x, self._augment(x), columns, self.seed, rows, self._augment)
        values: dict[str, Tensor] = {}
        for name, updater in self.updaters.items():
            if self.stage.updates[name].fresh_codes:
                batch.encoded = None
            for key, value in updater.step(batch).items():
                values[f"{name}.{key}" if key in values else key] = value
        self.names = list(values)
        return ops.stack(list(values.values())) if values else ops.zeros((0,))

    def _measure(self, training: Tensor, validation: Tensor) -> dict[str, Tensor]:
        measured = (updater.measure(training, validation) for updater in self.updaters.values())
        return {name: value for values in measured for name, value in values.items()}


@dataclass(frozen=True)
class Engine:
    """Runs stages on one model."""

    network: Network
    training: Examples
    validation: Examples | None
    seed: int
    report: Callable[[Position], None]

    def fit_part(self, name: str, supervised: bool) -> None:
        """Fit a part on the codes of the clean training rows."""
        rows = self.training.labelled() if supervised else Examples(self.training.x)
        self.network.model[name].fit(self.network.encode(rows.x), rows.labels)

    def train(self, name: str, stage: Stage) -> dict[str, Any]:
        """Apply a stage's updates, and return how long it ran and why it stopped."""
        started = time.perf_counter()
        supervised = any(spec.supervised for update in stage.updates.values() for spec in update.components())
        inputs = over_rows(stage.inputs, self.network.model.variables) if stage.inputs else np.asarray
        rows = self.training.labelled() if supervised else Examples(self.training.x)
        columns = {"x": inputs(rows.x)} | ({} if rows.labels is None else {"label": rows.labels.astype(np.int32)})
        compiled = CompiledStage(
            stage, replace(self.network.context, rng=random_stream(self.seed, "stage", name)), columns
        )
        samples = [self._sample(columns["x"]), inputs(self._sample(self.validation.x))] if self.validation else None
        guard = DivergenceGuard(name, compiled.model)
        stopping = EarlyStopping(compiled.model, stage.patience) if stage.patience else None
        refresher = Refresher(stage, compiled.model, columns["x"], self.network.context.clusters)
        stopped, trained = "last epoch", 0

        for epoch in range(1, compiled.epochs + 1):
            if trained % math.ceil(ROUND_STEPS / compiled.steps_per_epoch) == 0:
                rng = random_stream(self.seed, "refresh", name, epoch)
                refreshed, reason = refresher.refresh(trained / compiled.epochs, rng)
                if reason and trained * compiled.steps_per_epoch >= stage.schedule.min_steps:
                    stopped = reason
                    break
                compiled.place(refreshed)
            done, means = 0, dict[str, float]()
            for count, values in compiled.epoch(random_stream(self.seed, "shuffle", name, epoch), first=epoch == 1):
                guard.check_values(values)
                means = {key: (means.get(key, 0) * done + values[key] * count) / (done + count) for key in values}
                done += count
                if samples and done == compiled.steps_per_epoch:
                    means |= {key: float(value) for key, value in compiled.measure(*samples).items()}
                    if supervised or stopping:
                        means["validation_error"] = self._validation_error()
                step, seconds = (epoch - 1) * compiled.steps_per_epoch + done, time.perf_counter() - started
                self.report(Position(name, epoch, compiled.epochs, step, compiled.steps, seconds, means))
            trained = epoch
            if epoch.bit_count() == 1:  # often at first, when divergence is likeliest; then ever more cheaply
                guard.check_weights()
            if stopping and stopping.should_stop(epoch, means["validation_error"]):
                stopped = f"no lower validation error in {stopping.patience} epochs"
                break

        guard.check_weights()
        if stopping:
            stopping.restore()
        return {"epochs": trained, "stopped": stopped} | ({"kept_epoch": stopping.best_epoch} if stopping else {})

    def _sample(self, x: np.ndarray) -> np.ndarray:
        return x[random_stream(self.seed, "sample").permutation(len(x))[:MEASURED_ROWS]]

    def _validation_error(self) -> float:
        assert self.validation is not None
        probabilities = self.network.probabilities(self.network.encode(self.validation.x))
        return float(np.mean(probabilities.argmax(axis=1) != self.validation.labels))

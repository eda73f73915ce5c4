"""A stage's updates as one compiled step."""

import functools
import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

import keras
import numpy as np
from keras import ops

from deepcluster_core.data.rows import Rows, form_of
from deepcluster_core.device.backend import backend
from deepcluster_core.errors import InputError
from deepcluster_core.interfaces.loss import Columns
from deepcluster_core.interfaces.model import Batch, Context
from deepcluster_core.interfaces.spec import Tensor
from deepcluster_core.interfaces.stage import Stage
from deepcluster_core.training.examples import Examples
from deepcluster_core.training.loss_columns import BatchColumns, for_a_step

# A call should be long enough to hide its overhead, and short enough for the progress bar and Ctrl-C.
STEPS_PER_CALL = 64 if backend.device() == "CPU" else 1024
RESIDENT_BYTES = 2**28 if backend.device() == "CPU" else 2**31
SIDE = "side/"


class CompiledStage:
    """Holds the rows on the device if they are few enough. Otherwise each step fetches its own."""

    def __init__(self, stage: Stage, context: Context, rows: Examples) -> None:
        self.model = replace(context.model.choosing(stage.schedule.using), parts={**context.model.parts, **stage.parts})
        self.rows = len(rows.x)
        self.columns: dict[str, Tensor] = {}
        streamed = self._place_if_small(_whole_columns(stage, rows))
        self.batch_size = min(stage.schedule.batch_size, self.rows)
        self.steps_per_epoch = math.ceil(self.rows / self.batch_size)
        self.epochs = stage.schedule.epochs_on(self.rows)
        self.steps = self.epochs * self.steps_per_epoch
        context = replace(
            context, model=self.model, steps=self.steps, steps_per_epoch=self.steps_per_epoch, fuse=backend.fuse
        )
        self._step = _Step(stage, context, streamed)
        self.variables = [*self.model.variables, *self._step.variables]
        self._run = backend.compile_steps(self._step.train, self.variables)
        self.measure = backend.compile(self._step.measure, self.model.variables)

    def place(self, columns: Columns) -> None:
        """Put columns on the device."""
        self.columns |= {name: ops.convert_to_tensor(for_a_step(column)) for name, column in columns.items()}

    def epoch(self, rng: np.random.Generator, done: int, first: bool) -> Iterator[tuple[int, dict[str, float]]]:
        """Train an epoch, of which `done` steps are past. After each call, yield its steps and their mean values.

        The last batch is completed with the epoch's first rows, so every batch is full and real. The stage's
        first step is a call of its own, which shows the losses before any change.
        """
        order = rng.permutation(np.arange(self.rows, dtype=np.int32))
        batches = np.resize(order, (self.steps_per_epoch, self.batch_size))
        shape = (min(STEPS_PER_CALL, len(batches)), self.batch_size)
        ends = (end for end in range(int(first), len(batches), STEPS_PER_CALL) if end > done)
        for start, end in itertools.pairwise([done, *ends, len(batches)]):
            count = end - start
            sums = self._run(self.columns, np.resize(batches[start:end], shape), count)
            means = ops.convert_to_numpy(sums) / count
            yield count, dict(zip(self._step.names, means.tolist(), strict=True))

    def _place_if_small(self, columns: Mapping[str, Rows]) -> dict[str, Rows]:
        """Return the others, which each step fetches as float32."""
        small = {
            name: column
            for name, column in columns.items()
            if form_of(column) == "array" and (column.nbytes <= RESIDENT_BYTES or column.dtype.kind != "f")
        }
        self.place(small)
        return {name: column for name, column in columns.items() if name not in small}


class _Step:
    """What gets compiled. A compiled function lingers until garbage is collected, so this holds no copy of the rows."""

    def __init__(self, stage: Stage, context: Context, streamed: Mapping[str, Rows]) -> None:
        self.stage, self.streamed = stage, streamed
        self.seed = keras.random.SeedGenerator(context.seed())
        self.updaters = {
            name: update.build(replace(context, model=context.model.choosing(update.using)))
            for name, update in stage.updates.items()
        }
        own = [variable for updater in self.updaters.values() for variable in updater.variables]
        self.variables = [*own, self.seed.state]
        self.names: list[str] = []

    def train(self, placed: dict[str, Tensor], indices: Tensor) -> Tensor:
        """Apply each update to one batch, and return the values that they report."""
        batch = self._batch(placed, indices)
        values: dict[str, Tensor] = {}
        for name, updater in self.updaters.items():
            if self.stage.updates[name].fresh_codes:
                batch.encoded = None
            for key, value in updater.step(batch).items():
                values[f"{name}.{key}" if key in values else key] = value
        self.names = list(values)
        return ops.stack(list(values.values())) if values else ops.zeros((0,))

    def measure(self, training: Tensor, validation: Tensor) -> dict[str, Tensor]:
        measured = (updater.measure(training, validation) for updater in self.updaters.values())
        return {name: value for values in measured for name, value in values.items()}

    def _batch(self, placed: dict[str, Tensor], indices: Tensor) -> Batch:
        def take(name: str, at: Tensor) -> Tensor:
            if name in self.streamed:
                return backend.fetch(self.streamed[name], at)
            return ops.take(placed[name], at, axis=0)

        taken = {name: take(name, indices) for name in (*placed, *self.streamed)}
        x = taken.pop("x")
        side = {name.removeprefix(SIDE): taken.pop(name) for name in list(taken) if name.startswith(SIDE)}
        columns = BatchColumns(self.stage, taken)
        return Batch(x, self._augment(x), columns, self.seed, functools.partial(take, "x"), self._augment, side=side)

    def _augment(self, x: Tensor) -> Tensor:
        for augmentation in self.stage.augment:
            x = augmentation.apply(x, self.seed)
        return x


def _whole_columns(stage: Stage, rows: Examples) -> dict[str, Rows]:
    """Return what a stage's batches are cut from, besides the losses' own columns."""
    wanted = [name for update in stage.updates.values() for spec in update.components() for name in spec.side_columns()]
    if undeclared := sorted(set(wanted) - set(rows.side)):
        raise InputError(f"'{stage.schedule.name}' has to name the side column '{undeclared[0]}' in 'side_columns'.")
    columns = {"x": rows.x} | {SIDE + name: rows.side[name] for name in wanted}
    return columns if rows.labels is None else columns | {"label": rows.labels}

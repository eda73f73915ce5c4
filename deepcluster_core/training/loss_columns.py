"""The columns that a stage's losses compute from all the rows, and find again in each batch."""

import functools
from collections import ChainMap
from collections.abc import Callable, Mapping

import numpy as np

from deepcluster_core.errors import InputError
from deepcluster_core.interfaces.loss import Columns, Loss, Survey
from deepcluster_core.interfaces.model import Model
from deepcluster_core.interfaces.spec import Tensor
from deepcluster_core.interfaces.stage import Stage
from deepcluster_core.interfaces.update import Update
from deepcluster_core.model.network import compiled_over_rows
from deepcluster_core.training.examples import Examples


class Refresher:
    """Asks each loss for its columns, and whether it is done."""

    def __init__(self, stage: Stage, model: Model, rows: Examples, clusters: int) -> None:
        self.model, self.rows, self.clusters = model, rows, clusters
        self.losses = _losses(stage)
        self.owned: list[Columns] = [{} for _ in self.losses]
        self.compiled = functools.cache(lambda function: compiled_over_rows(function, model.variables))

    def refresh(self, progress: float, rng: np.random.Generator) -> str | None:
        """Renew every loss's columns, and return the first reason to stop that any of them gives."""
        x, reason = self.rows.x, None

        @functools.cache
        def codes() -> np.ndarray:
            return self.compiled(self.model.encoder)(x)

        def per_code(function: Callable[[Tensor], Tensor]) -> np.ndarray:
            return self.compiled(function)(codes())

        for number, (update, loss) in enumerate(self.losses):
            model = self.model.choosing(update.using).choosing(loss.using)
            before = self.owned[number]
            after = loss.refresh(
                Survey(x, model, before, progress, self.clusters, rng, codes, per_code, self.rows.side)
            )
            for name, column in after.items():
                if len(column) != len(x):
                    raise InputError(f"The column '{name}' of '{loss.name}' needs one entry for each row.")
            self.owned[number] = after
            if before and not reason:
                reason = loss.done(before, after)
        return reason

    def columns(self) -> Columns:
        """Return them all. Each name begins with the number of its loss, so two losses may use one name."""
        return {f"{number}/{name}": own[name] for number, own in enumerate(self.owned) for name in own}


class BatchColumns(dict[str, Tensor]):
    """A batch's share of all the stage's columns, under the names that their losses gave them."""

    def __init__(self, stage: Stage, numbered: Mapping[str, Tensor]) -> None:
        losses = [loss for _, loss in _losses(stage)]
        self.owned: dict[int, dict[str, Tensor]] = {id(loss): {} for loss in losses}
        for key, column in numbered.items():
            number, slash, name = key.partition("/")
            if slash:
                self.owned[id(losses[int(number)])][name] = column
        shared = {key: column for key, column in numbered.items() if "/" not in key}
        super().__init__(ChainMap(shared, *self.owned.values()))


def columns_for(loss: Loss, columns: Mapping[str, Tensor]) -> Mapping[str, Tensor]:
    """Return a batch's columns as one loss sees them: where another's has the same name, its own counts."""
    own = columns.owned.get(id(loss), {}) if isinstance(columns, BatchColumns) else {}
    return {**columns, **own}


def for_a_step(column: np.ndarray) -> np.ndarray:
    """Return a column in one of the two types that a step takes."""
    return np.asarray(column, np.float32 if column.dtype.kind == "f" else np.int32)


def _losses(stage: Stage) -> list[tuple[Update, Loss]]:
    updates = stage.updates.values()
    return [(update, spec) for update in updates for spec in update.components() if isinstance(spec, Loss)]

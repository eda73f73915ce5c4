"""Keeping the per-row columns of a stage's losses up to date."""

import functools

import numpy as np

from deepcluster_core.errors import InputError
from deepcluster_core.interfaces.loss import Columns, Loss, Survey
from deepcluster_core.interfaces.model import Model
from deepcluster_core.interfaces.stage import Stage
from deepcluster_core.training.inference import over_rows


class Refresher:
    """Asks each loss for its columns, and whether it is done."""

    def __init__(self, stage: Stage, model: Model, x: np.ndarray, clusters: int) -> None:
        self.model, self.x, self.clusters = model, x, clusters
        self.losses = [
            spec for update in stage.updates.values() for spec in update.components() if isinstance(spec, Loss)
        ]
        self.owned: list[Columns] = [{} for _ in self.losses]
        self.compiled = functools.cache(lambda function: over_rows(function, model.variables))

    def refresh(self, progress: float, rng: np.random.Generator) -> str | None:
        """Renew every loss's columns, and return the first reason to stop that any of them gives."""
        codes = functools.cache(lambda: self.compiled(self.model.encoder)(self.x))
        taken, reason = {"x", "label"}, None
        for index, loss in enumerate(self.losses):
            before, model = self.owned[index], self.model.choosing(loss.using)
            survey = Survey(
                self.x, model, before, progress, self.clusters, rng, codes, lambda f: self.compiled(f)(codes())
            )
            after = self.owned[index] = loss.refresh(survey)
            for name, column in after.items():
                if name in taken:
                    raise InputError(f"'{loss.name}' makes the column '{name}', which its stage already has.")
                if len(column) != len(self.x):
                    raise InputError(f"The column '{name}' of '{loss.name}' needs one entry for each row.")
                taken.add(name)
            reason = reason or (loss.done(before, after) if before else None)
        return reason

    def columns(self) -> Columns:
        """Return them all, in the types that a step takes."""
        return {
            name: np.asarray(column, np.float32 if column.dtype.kind == "f" else np.int32)
            for columns in self.owned
            for name, column in columns.items()
        }

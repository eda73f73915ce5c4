"""One stage's epochs."""

import math
import time
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from deepcluster_core.device.variables import assign, values_of
from deepcluster_core.interfaces.stage import Stage
from deepcluster_core.randomness import random_stream
from deepcluster_core.training.guards import Best, DivergenceGuard, EarlyStopping
from deepcluster_core.training.loss_columns import Refresher
from deepcluster_core.training.progress import Facts, Position
from deepcluster_core.training.snapshots import Offer, Snapshot
from deepcluster_core.training.step import CompiledStage

if TYPE_CHECKING:
    from deepcluster_core.training.engine import Engine

MEASURED_ROWS = 1000
ROUND_STEPS = 50  # targets that are refreshed more often follow the noise, and seem to have settled


class EpochLoop:
    """Shuffles and refreshes draw from the epoch's number, so a snapshot needs no generator."""

    def __init__(self, engine: "Engine", name: str, stage: Stage) -> None:
        self.engine, self.name, self.stage = engine, name, stage
        self.started = time.perf_counter()
        self.step = 0
        self.means: dict[str, float] = {}
        self.supervised = any(spec.supervised for update in stage.updates.values() for spec in update.components())

        inputs = engine.network.over_rows(stage.inputs) if stage.inputs else np.asarray
        rows = engine.training.for_work(self.supervised)
        rows = replace(rows, x=inputs(rows.x))
        self.samples = None
        if engine.validation:
            self.samples = self._sample(rows.x), inputs(self._sample(engine.validation.x))

        context = replace(engine.network.context, rng=random_stream(engine.seed, "stage", name))
        self.compiled = CompiledStage(stage, context, rows)
        self.guard = DivergenceGuard(name, self.compiled.model)
        self.stopping = EarlyStopping(self.compiled.model, stage.patience) if stage.patience else None
        self.refresher = Refresher(stage, self.compiled.model, rows, context.clusters)

    def run(self, offer: Offer) -> Facts:
        """Train until the last epoch, or until there is a reason to stop."""
        stopped, steps_per_epoch = None, self.compiled.steps_per_epoch
        while not stopped and self.step < self.compiled.steps:
            epoch = self.step // steps_per_epoch + 1
            stopped = self._refresh(epoch) or self._train(epoch, offer)
        self.guard.check_weights()
        facts = {"epochs": self.step // steps_per_epoch, "stopped": stopped or "last epoch"}
        if self.stopping:
            self.stopping.restore()
            facts["kept_epoch"] = self.stopping.best.epoch
        return facts

    def snapshot(self) -> Snapshot:
        """Return all that is needed to go on from this step."""
        return {
            "step": self.step,
            "means": self.means,
            "seconds": time.perf_counter() - self.started,
            "variables": values_of(self.compiled.variables),
            "first_values": self.guard.first_values,
            "best": self.stopping and self.stopping.best,
            "columns": list(map(dict, self.refresher.owned)),
        }

    def restore(self, snapshot: Snapshot) -> None:
        """Go back to where a snapshot was taken."""
        self.step, self.means = snapshot["step"], snapshot["means"]
        self.started -= snapshot["seconds"]
        assign(self.compiled.variables, snapshot["variables"])
        self.guard.first_values = snapshot["first_values"]
        if self.stopping:
            self.stopping.best = Best(*snapshot["best"])
        self.refresher.owned = snapshot["columns"]
        self.compiled.place(self.refresher.columns())

    def _refresh(self, epoch: int) -> str | None:
        """At the start of a round, renew the losses' columns. Return a loss's reason to stop."""
        compiled = self.compiled
        epochs_per_round = math.ceil(ROUND_STEPS / compiled.steps_per_epoch)
        if self.step % (epochs_per_round * compiled.steps_per_epoch):
            return None
        rng = random_stream(self.engine.seed, "refresh", self.name, epoch)
        reason = self.refresher.refresh((epoch - 1) / compiled.epochs, rng)
        compiled.place(self.refresher.columns())
        return reason if self.step >= self.stage.schedule.min_steps else None

    def _train(self, epoch: int, offer: Offer) -> str | None:
        """Train what is left of an epoch. Return a reason to stop early."""
        compiled, done = self.compiled, self.step % self.compiled.steps_per_epoch
        rng = random_stream(self.engine.seed, "shuffle", self.name, epoch)
        for count, values in compiled.epoch(rng, done, first=epoch == 1):
            self.guard.check_values(values)
            self.means = {key: (self.means.get(key, 0) * done + values[key] * count) / (done + count) for key in values}
            done, self.step = done + count, self.step + count
            if done < compiled.steps_per_epoch:
                self._report(epoch)
                offer(self.snapshot)
        self.means |= self._measured()
        self._report(epoch)
        if epoch.bit_count() == 1:  # often at first, when divergence is likeliest; then ever more cheaply
            self.guard.check_weights()
        if self.stopping and self.stopping.should_stop(epoch, self.means["validation_error"]):
            return f"no lower validation error in {self.stopping.patience} epochs"
        offer(self.snapshot)
        return None

    def _report(self, epoch: int) -> None:
        compiled, seconds = self.compiled, time.perf_counter() - self.started
        self.engine.report(Position(self.name, epoch, compiled.epochs, self.step, compiled.steps, seconds, self.means))

    def _measured(self) -> dict[str, float]:
        """Return what a classifier's validation rows show."""
        network, validation = self.engine.network, self.engine.validation
        if not (validation and self.samples):
            return {}
        values = {key: float(value) for key, value in self.compiled.measure(*self.samples).items()}
        if self.supervised or self.stopping:
            assigned = network.result(network.encode(validation.x)).cluster
            values["validation_error"] = float(np.mean(assigned != validation.labels))
        return values

    def _sample(self, x: np.ndarray) -> np.ndarray:
        return x[random_stream(self.engine.seed, "sample").permutation(len(x))[:MEASURED_ROWS]]

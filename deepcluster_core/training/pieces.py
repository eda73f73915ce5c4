"""A piece of work that a checkpoint keeps: a stage's `init`, or its updates."""

import logging
import math
import time
from collections.abc import Callable
from typing import Any

from deepcluster_core.device.variables import assign, values_of
from deepcluster_core.interfaces.model import Model
from deepcluster_core.interfaces.stage import Stage
from deepcluster_core.training.checkpoints import Checkpoints
from deepcluster_core.training.progress import Facts
from deepcluster_core.training.snapshots import Snapshot

log = logging.getLogger("deepcluster")

LINE_BYTES = 512  # of the history


class Piece:
    """Creating one takes it up where an earlier command left it.

    A finished piece only puts back what it left behind. So a resumed run passes through every stage, and a
    pretrainer's code between stages sees what it saw before.
    """

    def __init__(
        self, title: str, stage: Stage, model: Model, history: list[dict[str, Any]], checkpoints: Checkpoints, rows: int
    ) -> None:
        self.model, self.history, self.checkpoints = model, history, checkpoints
        self.variables = [*model.variables, *Model(dict(stage.parts)).variables]
        self.number = checkpoints.next_piece()
        self.first_line = len(history)
        self.started = time.perf_counter()
        self.facts: Facts | None = None
        """None until the piece has finished."""
        self.resumed = checkpoints.read(self.number)
        """The snapshot to go on from, if there is one."""

        if self.resumed:
            self._restore(title, self.resumed)
        if self.facts is None:
            weight_bytes = sum(4 * math.prod(variable.shape) for variable in self.variables)
            checkpoints.begin(self.number, weight_bytes + LINE_BYTES * stage.schedule.epochs_on(rows))

    def offer(self, snapshot: Callable[[], Snapshot]) -> None:
        """Keep a snapshot of the work so far, if one is due."""
        self.checkpoints.offer(self.number, lambda: snapshot() | {"history": self.history[self.first_line :]})

    def finish(self, facts: Facts) -> None:
        """Keep the result."""
        self.facts = {"seconds": round(time.perf_counter() - self.started, 2), **facts}
        self.checkpoints.finish(self.number, self._result)

    def _result(self) -> Snapshot:
        return {
            "facts": self.facts,
            "history": self.history[self.first_line :],
            "generators": {part: rng.bit_generator.state for part, rng in self.model.generators.items()},
            "variables": values_of(self.variables),
        }

    def _restore(self, title: str, saved: Snapshot) -> None:
        self.history += saved["history"]
        if "facts" not in saved:
            log.info(f"{title}: going on after step {saved['step']:,}")
            self.started -= saved["seconds"]
            return
        log.info(f"{title}: finished earlier")
        self.facts = saved["facts"]
        assign(self.variables, saved["variables"])
        for part, state in saved["generators"].items():
            self.model.generators[part].bit_generator.state = state

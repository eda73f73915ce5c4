"""Taking one model through a recipe's stages, and keeping the record."""

import contextlib
import functools
import logging
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from deepcluster_core.data.splits import VALIDATION
from deepcluster_core.interfaces.evaluator import Outcome
from deepcluster_core.interfaces.stage import Stage
from deepcluster_core.randomness import random_stream
from deepcluster_core.recipe.schema import Recipe
from deepcluster_core.runs.judging import Trial
from deepcluster_core.runs.predictor import Weights
from deepcluster_core.runs.preparing import Prepared
from deepcluster_core.runs.scoring import check_result, outcome_of, scalars, scores_of
from deepcluster_core.training.progress import Position

if TYPE_CHECKING:
    from deepcluster_core.training.engine import Engine
    from deepcluster_core.training.inference import Network

log = logging.getLogger("deepcluster")

Watch = Callable[[Position], None]


@dataclass
class Record:
    """What one repeat has done so far. It is plain data, so a worker can send it back."""

    seed: int
    history: list[dict[str, Any]] = field(default_factory=list)
    stages: dict[str, dict[str, Any]] = field(default_factory=dict)
    """Facts and scores, which go nowhere but into `metrics.json`."""
    weights: dict[str, Weights] = field(default_factory=dict)
    """As they were at the end of each entry of the recipe's `stages`."""
    error: str | None = None


@dataclass
class Fitting:
    """One repeat in progress."""

    recipe: Recipe
    data: Prepared
    network: "Network"
    record: Record
    watch: Watch
    outcome: Outcome | None = None
    """Of the weights as they are, if it has been computed."""

    def train(self, borrowed: Mapping[str, Weights]) -> Outcome:
        """Run every stage, and return the result unless it is a collapse."""
        context, engine = self.network.context, self._engine()
        for entry, pretrainer in self.recipe.stages.items():
            if entry in borrowed:
                self.network.set_weights(borrowed[entry], list(borrowed[entry]))
                self.outcome = None
            rng = random_stream(self.record.seed, "pretrainer", entry)
            own = replace(context, model=context.model.choosing(pretrainer.using), rng=rng)
            for stage in pretrainer.stages(own, engine.training.x):
                self._run(engine, f"{entry}.{stage.name}" if stage.name else entry, stage)
            self.record.weights[entry] = self.network.get_weights()
        outcome = self.outcome or outcome_of(self.network, self.data)
        check_result(outcome)
        return outcome

    def _engine(self) -> "Engine":
        from deepcluster_core.training.engine import Engine, Examples

        data, validation = self.data, None
        if data.split is not None and data.labels is not None:
            validation = Examples(data.x[data.split == VALIDATION], data.labels.numbers[data.split == VALIDATION])
        training = Examples(data.x[data.training], data.training_labels)
        return Engine(self.network, training, validation, self.record.seed, self._report)

    def _run(self, engine: "Engine", name: str, stage: Stage) -> None:
        def fit() -> dict[str, Any]:
            for part in stage.init:
                engine.fit_part(part, self.recipe.model[part].supervised)
            return {}

        rng = random_stream(self.record.seed, "judge", name)
        trial = Trial(stage.judge, self.network, engine.training.x, rng) if stage.judge else None
        if stage.init:
            log.info(f"{name}: fitting {', '.join(stage.init)}")
            with self._noted(f"{name}.init" if stage.updates else name) as facts:
                facts |= trial.best_of(stage.starts, fit) if trial else fit()
        if stage.updates:
            with self._noted(name) as facts:
                train = functools.partial(engine.train, name, stage)
                facts |= trial.undoing_a_collapse(train) if trial else train()

    @contextlib.contextmanager
    def _noted(self, name: str) -> Iterator[dict[str, Any]]:
        """Record some work. It is scored only if it changed the part that assigns, which is otherwise out of date."""
        started, before, facts = time.perf_counter(), self._assigner_weights(), dict[str, Any]()
        yield facts
        self.record.stages[name] = {"seconds": round(time.perf_counter() - started, 2), **facts}
        self.outcome = None
        if self.data.labels and self._assigner_weights() != before:
            self.outcome = outcome_of(self.network, self.data)
            self.record.stages[name] |= scalars(scores_of(self.recipe, self.outcome))

    def _assigner_weights(self) -> list[bytes]:
        return [weight.numpy().tobytes() for weight in self.network.model.parts[str(self.recipe.assign)].weights]

    def _report(self, position: Position) -> None:
        if position.ends_epoch:
            seconds = round(position.seconds, 3)
            self.record.history.append(
                {"stage": position.stage, "epoch": position.epoch, "seconds": seconds, **position.values}
            )
        self.watch(position)

"""Taking a model through a recipe's stages, and keeping the record."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from deepcluster_core.data.splits import VALIDATION
from deepcluster_core.interfaces.evaluator import Outcome
from deepcluster_core.randomness import random_stream
from deepcluster_core.recipe.schema import Recipe
from deepcluster_core.runs.predictor import Predictor
from deepcluster_core.runs.preparing import Prepared
from deepcluster_core.training.progress import Position

log = logging.getLogger("deepcluster")


@dataclass
class Fitting:
    """One run in progress. Scores go into `stages`, and from there nowhere but `metrics.json`."""

    recipe: Recipe
    data: Prepared
    predictor: Predictor
    watch: Callable[[Position], None]
    history: list[dict[str, Any]] = field(default_factory=list)
    stages: dict[str, dict[str, Any]] = field(default_factory=dict)

    def train(self) -> None:
        """Run every stage."""
        context = self.predictor.context
        from deepcluster_core.training.engine import Engine, Rows

        recipe, data = self.recipe, self.data
        validation = None
        if data.split is not None and data.labels is not None:
            validation = Rows(data.x[data.split == VALIDATION], data.labels.numbers[data.split == VALIDATION])
        training = Rows(data.x[data.training], data.training_labels)
        engine = Engine(context, self.predictor.network, training, validation, recipe.seed, self._report)
        assigner = context.model.parts[self.predictor.assign]
        untouched = [weight.numpy().tobytes() for weight in assigner.weights]

        def record(name: str, started: float, facts: dict[str, Any]) -> None:
            self.stages[name] = {"seconds": round(time.perf_counter() - started, 2), **facts}
            if data.labels and untouched != [weight.numpy().tobytes() for weight in assigner.weights]:
                self.stages[name] |= scalars(self.scores(self.outcome()))

        for entry, pretrainer in recipe.stages.items():
            model, rng = context.model.choosing(pretrainer.using), random_stream(recipe.seed, "pretrainer", entry)
            for stage in pretrainer.stages(replace(context, model=model, rng=rng), training.x):
                name = f"{entry}.{stage.name}" if stage.name else entry
                if stage.init:
                    started = time.perf_counter()
                    log.info(f"{name}: fitting {', '.join(stage.init)}")
                    for part in stage.init:
                        engine.fit_part(part, recipe.model[part].supervised)
                    record(f"{name}.init" if stage.updates else name, started, {})
                if stage.updates:
                    record(name, time.perf_counter(), engine.train(name, stage))

    def outcome(self) -> Outcome:
        """Assign every row with the model as it stands."""
        data, network = self.data, self.predictor.network
        codes = network.encode(data.x)
        probabilities = network.probabilities(codes)
        return Outcome(
            network.model, codes, probabilities, data.labels, data.split, data.x.shape[1:], data.preprocessing.restore
        )

    def scores(self, outcome: Outcome) -> dict[str, Any]:
        """Return what the evaluators make of an outcome."""
        scores: dict[str, Any] = {}
        for evaluator in self.recipe.evaluate:
            scores |= evaluator.scores(replace(outcome, model=outcome.model.choosing(evaluator.using)))
        return scores

    def _report(self, position: Position) -> None:
        if position.ends_epoch:
            seconds = round(position.seconds, 3)
            self.history.append(
                {"stage": position.stage, "epoch": position.epoch, "seconds": seconds, **position.values}
            )
        self.watch(position)


def scalars(scores: dict[str, Any]) -> dict[str, float]:
    """Keep the single numbers, and leave out the tables."""
    return {name: value for name, value in scores.items() if isinstance(value, int | float)}

"""Taking one model through a recipe's stages, and keeping the record."""

import functools
import logging
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from deepcluster_core.interfaces.evaluator import Outcome
from deepcluster_core.interfaces.stage import Stage
from deepcluster_core.model.network import Network, Weights, same_weights
from deepcluster_core.randomness import random_stream
from deepcluster_core.recipe.schema import Recipe
from deepcluster_core.training.checkpoints import Checkpoints
from deepcluster_core.training.engine import Engine
from deepcluster_core.training.inputs import Prepared
from deepcluster_core.training.pieces import Piece
from deepcluster_core.training.progress import Facts, Position, Watch
from deepcluster_core.training.scores import check_result, outcome_of, scalars, scores_of
from deepcluster_core.training.trial import Trial

log = logging.getLogger("deepcluster")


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

    @property
    def final(self) -> Weights:
        """The weights after the last stage."""
        return list(self.weights.values())[-1]


class StageLoop:
    """One repeat in progress."""

    def __init__(
        self, recipe: Recipe, data: Prepared, network: Network, record: Record, watch: Watch, checkpoints: Checkpoints
    ) -> None:
        self.recipe, self.data, self.network = recipe, data, network
        self.record, self.watch, self.checkpoints = record, watch, checkpoints
        self.engine = Engine(network, data.training_examples(), data.validation_examples(), record.seed, self._report)
        self.untrained = self._assigner_weights()
        self.scored: tuple[Weights, Outcome] | None = None
        """The last outcome that was scored, with the weights that gave it."""

    def run(self, borrowed: Mapping[str, Weights]) -> Outcome:
        """Run every stage, and return the result unless it is a collapse."""
        self.run_stages(borrowed)
        outcome = self._final_outcome()
        check_result(outcome)
        return outcome

    def run_stages(self, borrowed: Mapping[str, Weights]) -> None:
        """Run the stages that the record does not hold yet."""
        for entry, pretrainer in self.recipe.stages.items():
            if entry in self.record.weights:
                self.network.set_weights(self.record.weights[entry])
                continue
            if entry in borrowed:
                self.network.set_weights(borrowed[entry], list(borrowed[entry]))
            model = self.network.model.choosing(pretrainer.using)
            rng = random_stream(self.record.seed, "pretrainer", entry)
            context = replace(self.network.context, model=model, rng=rng)
            for stage in pretrainer.stages(context, self.engine.training.x):
                self._run_stage(f"{entry}.{stage.name}" if stage.name else entry, stage)
            self.record.weights[entry] = self.network.get_weights()

    def _run_stage(self, name: str, stage: Stage) -> None:
        trial = self._trial(name, stage)
        if stage.init:
            self._initialise(name, stage, trial)
        if stage.updates:
            self._apply_updates(name, stage, trial)

    def _initialise(self, name: str, stage: Stage, trial: Trial | None) -> None:
        title = f"{name}.init" if stage.updates else name
        before = self._assigner_weights()
        piece = self._piece(title, stage)
        if piece.facts is None:
            log.info(f"{name}: fitting {', '.join(stage.init)}")
            if trial:
                piece.finish(trial.best_of(stage.starts, lambda: self._fit_parts(stage)))
            else:
                self._fit_parts(stage)
                piece.finish({})
        self._record(title, piece, before)

    def _apply_updates(self, name: str, stage: Stage, trial: Trial | None) -> None:
        before = self._assigner_weights()
        piece = self._piece(name, stage)
        if piece.facts is None:
            train = functools.partial(self.engine.train, name, stage, piece.resumed, piece.offer)
            piece.finish(trial.undoing_a_collapse(train) if trial else train())
        self._record(name, piece, before)

    def _fit_parts(self, stage: Stage) -> None:
        for part in stage.init:
            self.engine.fit_part(part, self.recipe.model[part])

    def _trial(self, name: str, stage: Stage) -> Trial | None:
        pieces = bool(stage.init) + bool(stage.updates)
        if stage.judge is None or self.checkpoints.has_finished(pieces):
            return None
        rng = random_stream(self.record.seed, "judge", name)
        return Trial(stage.judge, self.network, self.engine.training.x, rng)

    def _piece(self, title: str, stage: Stage) -> Piece:
        return Piece(title, stage, self.network.model, self.record.history, self.checkpoints, len(self.data.x))

    def _record(self, title: str, piece: Piece, before: list[bytes]) -> None:
        """Work is scored only if it changed the part that assigns, which is otherwise out of date."""
        facts: Facts = dict(piece.facts or {})
        self.scored = None
        if self.data.labels and self._assigner_weights() != before:
            outcome = outcome_of(self.network, self.data)
            facts |= scalars(scores_of(self.recipe, outcome))
            self.scored = self.network.get_weights(), outcome
        self.record.stages[title] = facts

    def _final_outcome(self) -> Outcome:
        """A pretrainer may set weights after its last stage, so the last outcome need not be current."""
        if self.scored:
            weights, outcome = self.scored
            if same_weights(weights, self.record.final):
                return outcome
        return outcome_of(self.network, self.data)

    def _assigner_weights(self) -> list[bytes]:
        return [weight.numpy().tobytes() for weight in self.network.model.parts[str(self.recipe.assign)].weights]

    def _report(self, position: Position) -> None:
        if position.ends_epoch:
            position = replace(position, values=self._scores_for_watching(position) | position.values)
            self.record.history.append(position.line)
        self.watch(position)

    def _scores_for_watching(self, position: Position) -> dict[str, float]:
        """There are none before the part that assigns has learned anything."""
        every = self.recipe.score_every
        is_due = every is not None and position.epoch % every == 0
        if not (is_due and self.data.labels and self._assigner_weights() != self.untrained):
            return {}
        constants = {one.score for evaluator in self.recipe.evaluate for one in evaluator.headlines if not one.compares}
        scores = scalars(scores_of(self.recipe, outcome_of(self.network, self.data)))
        return {name: value for name, value in scores.items() if name not in constants}

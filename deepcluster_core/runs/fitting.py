"""Taking one model through a recipe's stages, and keeping the record."""

import functools
import logging
import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from deepcluster_core.data.spilling import selected
from deepcluster_core.data.splits import VALIDATION
from deepcluster_core.interfaces.evaluator import Outcome
from deepcluster_core.interfaces.model import Model
from deepcluster_core.interfaces.stage import Stage
from deepcluster_core.randomness import random_stream
from deepcluster_core.recipe.schema import Recipe
from deepcluster_core.runs.checkpoints import Checkpoints
from deepcluster_core.runs.judging import Facts, Trial
from deepcluster_core.runs.predictor import Weights
from deepcluster_core.runs.preparing import Prepared
from deepcluster_core.runs.scoring import check_result, outcome_of, scalars, scores_of
from deepcluster_core.training.progress import Position
from deepcluster_core.training.snapshots import Offer, Snapshot, assign, values_of

if TYPE_CHECKING:
    from deepcluster_core.training.engine import Engine
    from deepcluster_core.training.inference import Network

log = logging.getLogger("deepcluster")

LINE_BYTES = 512  # of the history

Watch = Callable[[Position], None]
Work = Callable[[Snapshot | None, Offer], Facts]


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


@dataclass
class Fitting:
    """One repeat in progress."""

    recipe: Recipe
    data: Prepared
    network: "Network"
    record: Record
    watch: Watch
    checkpoints: Checkpoints
    pieces: int = 0
    """The number of pieces of work that have begun. A stage's `init` is one, and its updates another."""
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
            chosen = data.split == VALIDATION
            validation = Examples(selected(data.x, chosen), data.labels.numbers[chosen])
        training = Examples(selected(data.x, data.training), data.training_labels)
        return Engine(self.network, training, validation, self.record.seed, self._report)

    def _run(self, engine: "Engine", name: str, stage: Stage) -> None:
        def fit() -> Facts:
            for part in stage.init:
                engine.fit_part(part, self.recipe.model[part].supervised)
            return {}

        def start(*_: Any) -> Facts:
            log.info(f"{name}: fitting {', '.join(stage.init)}")
            return trial.best_of(stage.starts, fit) if trial else fit()

        def update(resumed: Snapshot | None, offer: Offer) -> Facts:
            train = functools.partial(engine.train, name, stage, resumed, offer)
            return trial.undoing_a_collapse(train) if trial else train()

        works: dict[str, Work] = {f"{name}.init" if stage.updates else name: start} if stage.init else {}
        works |= {name: update} if stage.updates else {}
        judge = None if self.checkpoints.has_finished(self.pieces + len(works) - 1) else stage.judge
        rng = random_stream(self.record.seed, "judge", name)
        trial = Trial(judge, self.network, engine.training.x, rng) if judge else None
        for title, work in works.items():
            self._score(title, functools.partial(self._once, title, stage, work))

    def _once(self, name: str, stage: Stage, work: Work) -> Facts:
        """Do a piece of work, or what is left of it. Of a finished one, only put back what it left behind.

        So a resumed run passes through every stage, and a pretrainer's code between stages sees what it saw before.
        """
        model, history, piece = self.network.model, self.record.history, self.pieces
        variables = [*model.variables, *Model(dict(stage.parts)).variables]
        saved, first_line, started = self.checkpoints.read(piece) or {}, len(history), time.perf_counter()
        self.pieces += 1
        history += saved.get("history", [])
        if "facts" in saved:
            log.info(f"{name}: finished earlier")
            assign(variables, saved["variables"])
            for part, state in saved["generators"].items():
                model.generators[part].bit_generator.state = state
            return saved["facts"]
        if saved:
            log.info(f"{name}: going on after step {saved['step']:,}")

        def offer(snapshot: Callable[[], Snapshot]) -> None:
            self.checkpoints.offer(piece, lambda: snapshot() | {"history": history[first_line:]})

        size = sum(4 * math.prod(variable.shape) for variable in variables)
        self.checkpoints.begin(piece, size + LINE_BYTES * stage.schedule.epochs_on(len(self.data.x)))
        facts = work(saved or None, offer)
        facts = {"seconds": round(time.perf_counter() - started + saved.get("seconds", 0), 2), **facts}
        generators = {part: rng.bit_generator.state for part, rng in model.generators.items()}
        left = {"facts": facts, "history": history[first_line:], "generators": generators}
        self.checkpoints.finish(piece, lambda: left | {"variables": values_of(variables)})
        return facts

    def _score(self, name: str, work: Callable[[], Facts]) -> None:
        """Record some work. It is scored only if it changed the part that assigns, which is otherwise out of date."""
        before = self._assigner_weights()
        self.record.stages[name], self.outcome = work(), None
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

"""Training a recipe's repeats, here or in worker processes, and making one result of them."""

import contextlib
import functools
import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from deepcluster_core.data.dataset import Dataset
from deepcluster_core.data.rows import largest_value
from deepcluster_core.errors import RunError
from deepcluster_core.interfaces.evaluator import Combiner, Outcome
from deepcluster_core.interfaces.section import Section
from deepcluster_core.randomness import repeat_seeds
from deepcluster_core.recipe.schema import Recipe, plain
from deepcluster_core.registry.catalogue import Registry
from deepcluster_core.runs import files
from deepcluster_core.runs.borrowing import borrowed_weights
from deepcluster_core.runs.checkpoints import checkpoints_of
from deepcluster_core.runs.fitting import Fitting, Record, Watch
from deepcluster_core.runs.predictor import Predictor, Weights
from deepcluster_core.runs.preparing import Prepared, prepare
from deepcluster_core.runs.scoring import check_result, outcome_of, scalars, scores_of, spreads
from deepcluster_core.runs.workers import Workers
from deepcluster_core.training.progress import Position
from deepcluster_core.training.startup import choose_backend, load_keras

log = logging.getLogger("deepcluster")

DEFAULT_JOBS = 4  # each worker holds a backend
ROWS_FILE = "rows.npy"


@dataclass(frozen=True)
class Trained:
    """A finished training, before anything is written."""

    recipe: Recipe
    dataset: Dataset
    predictor: Predictor
    outcome: Outcome
    history: list[dict[str, Any]]
    sections: list[Section]
    facts: dict[str, Any]
    """The stages and the repeats, for `metrics.json`."""
    earlier: dict[str, list[Weights]]
    """Each repeat's weights after each stage but the last."""


class Training:
    """Creating one prepares the data, builds the parts and reads any earlier run: the last checks of the input."""

    def __init__(self, recipe: Recipe, dataset: Dataset, registry: Registry) -> None:
        self.recipe, self.dataset, self.data = recipe, dataset, (data := prepare(recipe, dataset))
        log.info(f"Device: {load_keras()}, through {choose_backend()}")
        self.records = [Record(seed) for seed in repeat_seeds(recipe.seed, recipe.repeats)]
        self.predictor = Predictor(
            layout=dataset.layout,
            input_size=None if dataset.layout.columns else largest_value(dataset.x),
            row_shape=data.x.shape[1:],
            preprocessing=data.preprocessing,
            parts=recipe.model,
            assign=str(recipe.assign),
            clusters=data.clusters,
            classes=data.labels.values if recipe.split and data.labels else None,
            source={key: value for key, value in plain(recipe.data).items() if key != "path"} if recipe.data else {},
            seeds=[recipe.seed],
            mixed=recipe.precision == "mixed",
        )
        self.registry, self.network = registry, self.predictor.build(recipe.seed)
        self.borrowed = borrowed_weights(recipe, registry, self.predictor, self.network.get_weights())

    @property
    def history(self) -> list[dict[str, Any]]:
        """The losses by epoch so far."""
        if len(self.records) == 1:
            return self.records[0].history
        return [{"repeat": number, **line} for number, one in enumerate(self.records, 1) for line in one.history]

    def run(self, watch: Watch, workers: Workers, checkpoint: Path | None = None) -> Trained:
        """Train every repeat. With several, or on a cluster, `watch` is sent to the workers."""
        if len(self.records) > 1 or workers.client:
            self._in_workers(watch, workers, checkpoint)
            if len(self.records) > 1:
                return self._combined()
            self.network.set_weights(self.records[0].final)
            outcome = outcome_of(self.network, self.data)
        else:
            with checkpoints_of(checkpoint, 1) as checkpoints:
                fitting = Fitting(self.recipe, self.data, self.network, self.records[0], watch, checkpoints)
                outcome = fitting.train(self.borrowed[0])
        predictor = replace(self.predictor, weights=[self.network.get_weights()])
        predictor.networks = [self.network]  # it is compiled already
        return self._trained(predictor, outcome, self.records)

    def _in_workers(self, watch: Watch, workers: Workers, checkpoint: Path | None) -> None:
        data, checkpoint = self.data, checkpoint and checkpoint.resolve()
        if checkpoint and (workers.client or workers.count(len(self.records), DEFAULT_JOBS) > 1):
            if not (checkpoint / ROWS_FILE).exists():
                files.save_array(checkpoint / ROWS_FILE, data.x)
            data = replace(data, x=data.x[:0].copy())
        shared = self.registry, self.recipe, data, self.predictor, checkpoint, watch
        tasks = [
            functools.partial(_attempt, *shared, number, record, self.borrowed[number - 1])
            for number, record in enumerate(self.records, 1)
        ]
        with contextlib.closing(workers.run(tasks, checkpoint, DEFAULT_JOBS)) as results:
            for index, record in results:
                self.records[index] = record
                errors = [one.error for one in self.records if one.error]
                if 2 * len(errors) >= len(self.records):
                    counted = f"{len(errors)} of the {len(self.records)} repeats failed. " * (len(self.records) > 1)
                    raise RunError(counted + errors[0])
                if record.error:
                    log.warning(f"Repeat {index + 1} failed, and will have no say. {record.error}")

    def _combined(self) -> Trained:
        recipe, combiner = self.recipe, self.recipe.evaluators(Combiner)[0]
        kept = [record for record in self.records if not record.error]
        predictor = replace(self.predictor, seeds=[record.seed for record in kept], weights=[one.final for one in kept])
        outcomes = [outcome_of(network, self.data) for network in predictor.networks]
        each = [outcome.probabilities for outcome in outcomes]
        predictor.consensus = combiner, combiner.fit([replace(outcome, labels=None) for outcome in outcomes])
        consensus = replace(outcomes[0], probabilities=predictor.combined(each), repeats=each)
        check_result(consensus)

        scores = {one.seed: scalars(scores_of(recipe, outcome)) for one, outcome in zip(kept, outcomes, strict=True)}
        repeats = [
            {"seed": one.seed, **scores.get(one.seed, {"error": one.error}), "stages": one.stages}
            for one in self.records
        ]
        return self._trained(predictor, consensus, kept, over_repeats=spreads(list(scores.values())), repeats=repeats)

    def _trained(self, predictor: Predictor, outcome: Outcome, kept: list[Record], **facts: Any) -> Trained:
        earlier = {stage: [record.weights[stage] for record in kept] for stage in list(kept[0].weights)[:-1]}
        for number, record in enumerate(kept, 1):
            for name in (name for name in record.stages if record.stages[name].get("undone")):
                where = f" in repeat {number}" * (len(kept) > 1)
                log.warning(f"The clusters collapsed in the stage '{name}'{where}, so its updates were undone.")
        facts = {"stages": kept[0].stages, **facts}
        return Trained(self.recipe, self.dataset, predictor, outcome, self.history, self.data.sections, facts, earlier)


def _attempt(
    registry: Registry,
    recipe: Recipe,
    data: Prepared,
    predictor: Predictor,
    checkpoint: Path | None,
    watch: Watch,
    number: int,
    record: Record,
    borrowed: Mapping[str, Weights],
) -> Record:
    """Train one repeat. A failure comes back in the record, so that it does not cost the others.

    The registry is only there to bring local plugins into a worker. Data that comes without rows has them in a file.
    """

    def numbered(position: Position) -> None:
        watch(replace(position, stage=f"repeat {number}, {position.stage}"))

    if checkpoint and not len(data.x):
        data = replace(data, x=np.asarray(np.load(checkpoint / ROWS_FILE, mmap_mode="r")))
    try:
        with checkpoints_of(checkpoint, number) as checkpoints:
            Fitting(recipe, data, predictor.build(record.seed), record, numbered, checkpoints).train(borrowed)
    except RunError as error:
        record.error = str(error)
    return record

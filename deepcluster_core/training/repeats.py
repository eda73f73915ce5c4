"""Training a recipe's repeats, here or in worker processes, and making one model of them."""

import contextlib
import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from deepcluster_core import files
from deepcluster_core.data.dataset import Dataset
from deepcluster_core.data.rows import largest_value
from deepcluster_core.device.startup import in_float32
from deepcluster_core.errors import RunError
from deepcluster_core.interfaces.evaluator import Combiner, Outcome
from deepcluster_core.model.clusters import ClusterMap
from deepcluster_core.model.earlier import borrowed_weights
from deepcluster_core.model.network import Weights
from deepcluster_core.model.predictor import Predictor
from deepcluster_core.randomness import repeat_seeds
from deepcluster_core.recipe.order import PRETRAINED, pretraining_of
from deepcluster_core.recipe.schema import Recipe, plain
from deepcluster_core.registry.catalogue import Registry
from deepcluster_core.training.checkpoints import checkpoints_of
from deepcluster_core.training.finishing import Trained, finish
from deepcluster_core.training.inputs import Prepared, counted
from deepcluster_core.training.progress import Facts, Watch, owned
from deepcluster_core.training.scores import check_result, outcome_of, scalars, scores_of, spreads
from deepcluster_core.training.stages import Record, StageLoop
from deepcluster_core.training.workers import Workers

log = logging.getLogger("deepcluster")

DEFAULT_JOBS = 4  # each worker holds a backend
ROWS_FILE = "rows.npy"


class Repeats:
    """Creating one builds the parts and reads any earlier run: the last checks of the input."""

    def __init__(self, recipe: Recipe, dataset: Dataset, data: Prepared, registry: Registry) -> None:
        self.recipe, self.dataset, self.data, self.registry = recipe, dataset, data, registry
        self.records = [Record(seed) for seed in repeat_seeds(recipe.seed, recipe.repeats)]
        self.predictor = _untrained(recipe, dataset, data)
        self.network = self.predictor.build(recipe.seed)
        self.borrowed = borrowed_weights(recipe, registry, self.predictor, self.network.get_weights())

    @property
    def history(self) -> list[dict[str, Any]]:
        """The losses by epoch so far."""
        if len(self.records) == 1:
            return self.records[0].history
        return [{"repeat": number, **line} for number, one in enumerate(self.records, 1) for line in one.history]

    def train(self, watch: Watch, workers: Workers, checkpoint: Path | None = None) -> Trained:
        """Train every repeat. With several, or on a cluster, `watch` is sent to the workers."""
        if self.data.counts_later:
            self._count_after_pretraining(watch, checkpoint)
        if len(self.records) > 1:
            self._train_in_workers(watch, workers, checkpoint)
            return self._combined()
        [record] = self.records
        if workers.client:
            self._train_in_workers(watch, workers, checkpoint)
            self.network.set_weights(self.records[0].final)
            return self._single(outcome_of(self.network, self.data))
        with checkpoints_of(checkpoint, 1) as checkpoints, in_float32(self.recipe.needs_keras):
            outcome = StageLoop(self.recipe, self.data, self.network, record, watch, checkpoints).run(self.borrowed[0])
        return self._single(outcome)

    def take_pretraining(self, record: Record) -> None:
        """Let the first repeat begin with another model's encoder and decoder. Its other parts stay untrained."""
        own = self.network.get_weights()
        keys = [key for key in own if self.recipe.kinds[key.rpartition("/")[0]] in PRETRAINED]
        weights = {
            entry: own | {key: theirs[key] for key in keys if key in theirs} for entry, theirs in record.weights.items()
        }
        self.records[0] = replace(record, weights=weights)

    def _count_after_pretraining(self, watch: Watch, checkpoint: Path | None) -> None:
        """Pretrain the first repeat, count among its codes, and build the model again for that many clusters."""
        early = self.recipe.model_copy(update={"stages": pretraining_of(self.recipe)})
        record = self.records[0]
        # Its checkpoints are kept apart, as repeat 0: they hold a prior of the wrong size.
        with checkpoints_of(checkpoint, 0) as checkpoints, in_float32(self.recipe.needs_keras):
            StageLoop(early, self.data, self.network, record, watch, checkpoints).run_stages(self.borrowed[0])
        self.data = counted(self.recipe, self.data, self.network.encode(self.data.training_examples().x))
        self.predictor = _untrained(self.recipe, self.dataset, self.data)
        self.network = self.predictor.build(self.recipe.seed)
        own = self.network.get_weights()
        pretrained = [key for key in own if self.recipe.kinds[key.rpartition("/")[0]] in PRETRAINED]
        if any(np.shape(record.final.get(key, ())) != own[key].shape for key in pretrained):
            self.records[0] = Record(record.seed)  # the encoder depends on the number, so it starts again
            return
        self.take_pretraining(record)

    def _train_in_workers(self, watch: Watch, workers: Workers, checkpoint: Path | None) -> None:
        data = self.data
        if checkpoint:
            checkpoint = checkpoint.resolve()
            leaves_this_process = workers.client or workers.count(len(self.records), DEFAULT_JOBS) > 1
            if leaves_this_process:
                data = _with_rows_in_a_file(data, checkpoint / ROWS_FILE)
        tasks = [
            _Repeat(self.registry, self.recipe, data, self.predictor, checkpoint, watch, number, record, borrowed)
            for number, (record, borrowed) in enumerate(zip(self.records, self.borrowed, strict=True), 1)
        ]
        with contextlib.closing(workers.run(tasks, checkpoint, DEFAULT_JOBS)) as results:
            for index, record in results:
                self.records[index] = record
                self._check_a_majority_is_left()
                if record.error:
                    log.warning(f"Repeat {index + 1} failed, and will have no say. {record.error}")

    def _check_a_majority_is_left(self) -> None:
        errors = [record.error for record in self.records if record.error]
        if 2 * len(errors) < len(self.records):
            return
        if len(self.records) == 1:
            raise RunError(errors[0])
        raise RunError(f"{len(errors)} of the {len(self.records)} repeats failed. {errors[0]}")

    def _single(self, outcome: Outcome) -> Trained:
        predictor = replace(self.predictor, weights=[self.network.get_weights()])
        predictor.networks = [self.network]  # it is compiled already
        return self._trained(predictor, outcome, self.records, {})

    def _combined(self) -> Trained:
        [combiner] = self.recipe.evaluators(Combiner)
        kept = [record for record in self.records if not record.error]
        predictor = replace(self.predictor, seeds=[one.seed for one in kept], weights=[one.final for one in kept])
        outcomes = [outcome_of(network, self.data) for network in predictor.networks]
        predictor.consensus = combiner, combiner.fit([replace(outcome, labels=None) for outcome in outcomes])
        each = [outcome.probabilities for outcome in outcomes]
        consensus = replace(outcomes[0], probabilities=predictor.combined(each), repeats=each)
        check_result(consensus)

        scores = {one.seed: scalars(scores_of(self.recipe, own)) for one, own in zip(kept, outcomes, strict=True)}
        repeats = [
            {"seed": one.seed, **scores.get(one.seed, {"error": one.error}), "stages": one.stages}
            for one in self.records
        ]
        facts = {"over_repeats": spreads(list(scores.values())), "repeats": repeats}
        return self._trained(predictor, consensus, kept, facts)

    def _trained(self, predictor: Predictor, outcome: Outcome, kept: list[Record], facts: Facts) -> Trained:
        _warn_of_undone_stages(kept)
        *earlier_stages, _ = kept[0].weights
        trained = Trained(
            self.recipe,
            self.dataset,
            predictor,
            replace(outcome, counted=self.recipe.bounds is not None),
            components=outcome.probabilities,
            history=self.history,
            facts={"stages": kept[0].stages, **facts},
            earlier={stage: [record.weights[stage] for record in kept] for stage in earlier_stages},
            sections=self.data.sections,
        )
        return finish(trained, self.registry, self.data.training)


@dataclass(frozen=True)
class _Repeat:
    """A worker's task. A failure comes back in the record, so that it does not cost the other repeats."""

    registry: Registry
    """It comes first, to bring local plugins into the worker before anything that needs them is unpickled."""
    recipe: Recipe
    data: Prepared
    predictor: Predictor
    checkpoint: Path | None
    watch: Watch
    number: int
    record: Record
    borrowed: Mapping[str, Weights]

    def __call__(self) -> Record:
        data, record = self.data, self.record
        if self.checkpoint and not len(data.x):
            data = replace(data, x=np.asarray(np.load(self.checkpoint / ROWS_FILE, mmap_mode="r")))
        watch = self.watch if self.recipe.repeats == 1 else owned(self.watch, repeat=self.number)
        try:
            with checkpoints_of(self.checkpoint, self.number) as checkpoints, in_float32(self.recipe.needs_keras):
                network = self.predictor.build(record.seed)
                StageLoop(self.recipe, data, network, record, watch, checkpoints).run(self.borrowed)
        except RunError as error:
            record.error = str(error)
        return record


def _untrained(recipe: Recipe, dataset: Dataset, data: Prepared) -> Predictor:
    if recipe.split and data.labels:
        classes, cluster_map = data.labels.values, ClusterMap.one_to_one(len(data.labels.names), data.labels.names)
    else:
        classes, cluster_map = None, ClusterMap.one_to_one(data.clusters)
    source = plain(recipe.data) if recipe.data else {}
    source.pop("path", None)
    return Predictor(
        layout=dataset.layout,
        input_size=None if dataset.layout.columns else largest_value(dataset.x),
        row_shape=data.x.shape[1:],
        preprocessing=data.preprocessing,
        parts=recipe.model,
        assign=str(recipe.assign),
        clusters=data.clusters,
        cluster_map=cluster_map,
        classes=classes,
        source=source,
        seeds=[recipe.seed],
        mixed=recipe.precision == "mixed",
        uses_keras=recipe.needs_keras,
    )


def _with_rows_in_a_file(data: Prepared, path: Path) -> Prepared:
    """Return the data without its rows. The workers all map the one file instead."""
    if not path.exists():
        files.save_array(path, data.x)
    return replace(data, x=data.x[:0].copy())


def _warn_of_undone_stages(records: list[Record]) -> None:
    for number, record in enumerate(records, 1):
        where = f" in repeat {number}" if len(records) > 1 else ""
        for name, facts in record.stages.items():
            if facts.get("undone"):
                log.warning(f"The clusters collapsed in the stage '{name}'{where}, so its updates were undone.")

"""Where training begins: train a recipe, or each of its candidates and keep the best."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from deepcluster_core.data.dataset import Dataset
from deepcluster_core.device.startup import choose_backend, describe_device
from deepcluster_core.errors import InputError, RunError
from deepcluster_core.interfaces.evaluator import Chooser
from deepcluster_core.randomness import random_stream
from deepcluster_core.recipe.loading import candidates_of
from deepcluster_core.recipe.schema import Recipe
from deepcluster_core.recipe.sources import adapted
from deepcluster_core.registry.catalogue import Registry
from deepcluster_core.training.finishing import Trained
from deepcluster_core.training.inputs import Inputs, Prepared
from deepcluster_core.training.progress import Facts, Watch, owned
from deepcluster_core.training.repeats import Repeats
from deepcluster_core.training.scores import scalars, scores_of
from deepcluster_core.training.stages import Record
from deepcluster_core.training.workers import Workers

log = logging.getLogger("deepcluster")


def check_ready(recipe: Recipe, registry: Registry) -> None:
    """Refuse, before any data is read, a recipe that needs what is not installed."""
    for candidate in candidates_of(recipe, registry).values():
        if candidate.needs_keras:
            choose_backend()
        for _, component in candidate.components():
            component.check_ready()


def prepare_candidates(recipe: Recipe, dataset: Dataset, registry: Registry) -> dict[str, tuple[Recipe, Prepared]]:
    """Return each candidate's recipe and rows. A recipe without candidates is its own only one."""
    inputs, prepared = Inputs(recipe, dataset), {}
    for name, candidate in candidates_of(recipe, registry).items():
        try:
            candidate = adapted(candidate, dataset, registry)
            prepared[name] = candidate, inputs.prepare(candidate)
        except InputError as error:
            if not recipe.candidates:
                raise
            raise InputError(f"candidates.{name}: {error}") from None
    return prepared


class Training:
    """Creating one prepares the data and builds the models, so all wrong input is refused before the long work."""

    def __init__(self, recipe: Recipe, dataset: Dataset, registry: Registry) -> None:
        self.recipe = recipe
        prepared = prepare_candidates(recipe, dataset, registry)
        device, backend = describe_device(any(candidate.needs_keras for candidate, _ in prepared.values()))
        log.info(f"Device: {device}, through {backend}")
        self.candidates = {
            name: Repeats(candidate, dataset, data, registry) for name, (candidate, data) in prepared.items()
        }

    @property
    def history(self) -> list[dict[str, Any]]:
        """The losses by epoch so far."""
        if not self.recipe.candidates:
            [only] = self.candidates.values()
            return only.history
        return [{"candidate": name, **line} for name, one in self.candidates.items() for line in one.history]

    def take_pretraining(self, record: Record) -> None:
        """Begin where another run's pretraining ended."""
        [only] = self.candidates.values()
        only.take_pretraining(record)

    def run(self, watch: Watch, workers: Workers, checkpoint: Path | None = None) -> Trained:
        """Train, and return the model to save."""
        if not self.recipe.candidates:
            [only] = self.candidates.values()
            return only.train(watch, workers, checkpoint)
        trained, errors = {}, {}
        for number, (name, candidate) in enumerate(self.candidates.items(), 1):
            log.info(f"Candidate {number} of {len(self.candidates)}: {name}")
            try:
                trained[name] = candidate.train(owned(watch, candidate=name), workers, _subfolder(checkpoint, number))
            except RunError as error:
                errors[name] = str(error)
                log.warning(f"The candidate '{name}' failed, and is left out. {error}")
        if not trained:
            raise RunError(f"All {len(errors)} candidates failed. {next(iter(errors.values()))}")
        return self._best(trained, errors)

    def _best(self, trained: dict[str, Trained], errors: dict[str, str]) -> Trained:
        [chooser] = self.recipe.evaluators(Chooser)
        unlabelled = {name: replace(one.outcome, labels=None) for name, one in trained.items()}
        chosen, evidence = chooser.choose(unlabelled, random_stream(self.recipe.seed, "choose"))
        log.info(f"{evidence.table_as_text()}\nThe candidate '{chosen}' is chosen.".lstrip())
        each = {name: _facts(trained[name]) if name in trained else {"error": errors[name]} for name in self.candidates}
        best = trained[chosen]
        facts = best.facts | {"chosen": chosen, "candidates": each}
        return replace(best, sections=[*best.sections, evidence], facts=facts)


def _facts(trained: Trained) -> Facts:
    return {"clusters": trained.predictor.clusters, **scalars(scores_of(trained.recipe, trained.outcome))}


def _subfolder(checkpoint: Path | None, number: int) -> Path | None:
    if checkpoint is None:
        return None
    folder = checkpoint / f"candidate{number}"
    folder.mkdir(exist_ok=True)
    return folder

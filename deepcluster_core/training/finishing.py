"""From a trained model to the one that users get: named clusters in order, honest probabilities and outlier scores."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from deepcluster_core.data.dataset import Dataset
from deepcluster_core.errors import describe
from deepcluster_core.interfaces.evaluator import Calibrator, Namer, Outcome
from deepcluster_core.interfaces.result import Result
from deepcluster_core.interfaces.section import Section
from deepcluster_core.model.clusters import ClusterMap
from deepcluster_core.model.network import Weights
from deepcluster_core.model.oddness import oddness, usual_size, warn_of_empty_rows
from deepcluster_core.model.outliers import OutlierScale
from deepcluster_core.model.predictor import Predictor
from deepcluster_core.randomness import random_stream
from deepcluster_core.recipe.schema import Recipe
from deepcluster_core.registry.catalogue import Registry
from deepcluster_core.training.hinting import count_with_hints, follows_hints, hinted_names, with_hints
from deepcluster_core.training.progress import Facts

log = logging.getLogger("deepcluster")


@dataclass(frozen=True)
class Trained:
    """A training, before anything is written."""

    recipe: Recipe
    """Of a recipe with candidates, the one that was chosen."""
    dataset: Dataset
    predictor: Predictor
    outcome: Outcome
    components: np.ndarray
    """The rows' probabilities over the model's own components."""
    history: list[dict[str, Any]]
    facts: Facts
    """The stages, the repeats, the candidates and the refinements."""
    earlier: dict[str, list[Weights]]
    """Each repeat's weights after each stage but the last."""
    sections: list[Section] = field(default_factory=list)

    @property
    def divided(self) -> np.ndarray:
        """The rows' probabilities over the components that the predictor's divisions leave."""
        return self.predictor.divided(self.outcome.x, self.outcome.codes, self.components)

    def with_clusters(self, cluster_map: ClusterMap) -> Trained:
        """Return it with other clusters, whose probabilities are not yet calibrated."""
        result = Result(cluster_map.probabilities(self.divided), cluster_map.names)
        outcome = replace(self.outcome, probabilities=result.probabilities, finished=result)
        return replace(self, predictor=self.predictor.changed(cluster_map=cluster_map), outcome=outcome)


def finish(trained: Trained, registry: Registry, training: np.ndarray | None) -> Trained:
    """Make clusters of a model's components. `training` is true for the rows that it was trained on."""
    trained, odd = _with_outlier_scale(trained, training)
    recipe, hints, predictor = trained.recipe, trained.dataset.hints, trained.predictor
    if recipe.split:
        return scored(trained, odd)

    if hints and not follows_hints(predictor.parts[predictor.assign]):
        start = trained.outcome.assigned
        count = count_with_hints(hints, start, recipe.bounds) if recipe.bounds else predictor.clusters
        rng = random_stream(recipe.seed, "hints")
        trained = replace(trained, predictor=with_hints(predictor, trained.outcome, hints, start, count, registry, rng))
    trained = by_size(trained)
    return scored(named(trained, names_from_hints(trained), {}), odd)


def by_size(trained: Trained) -> Trained:
    """Make each component a cluster, unless it is too small."""
    divided, smallest = trained.divided, trained.recipe.min_size
    trained = trained.with_clusters(ClusterMap.by_size(divided, smallest))
    sizes = trained.outcome.result.sizes
    if merged := divided.shape[1] - len(sizes):
        log.warning(f"{merged} cluster(s) had fewer than {smallest:,} rows, and have joined their nearest.")
    if smallest > max(1, sizes.min()):
        log.warning(f"Even with two clusters, one has only {sizes.min():,} of the {smallest:,} rows wanted.")
    return trained


def names_from_hints(trained: Trained) -> dict[int, str]:
    """Return the hints' classes, by the clusters that they name."""
    hints, result = trained.dataset.hints, trained.outcome.result
    return hinted_names(hints, result.cluster, len(result.sizes)) if hints else {}


def named(trained: Trained, given: Mapping[int, str], kept: Mapping[int, str]) -> Trained:
    """Describe every cluster, and name those that have neither a user's name nor one to keep."""
    cluster_map = trained.predictor.cluster_map
    suggested: Any = [(name, "") for name in ClusterMap.one_to_one(len(cluster_map.names)).names]
    for namer in trained.recipe.evaluators(Namer)[-1:]:
        try:
            found = namer.names(replace(trained.outcome, labels=None, dataset=trained.dataset))
            suggested = [(name or usual, text) for (name, text), (usual, _) in zip(found, suggested, strict=True)]
        except Exception as error:  # a name is not worth the training that came before it
            log.warning(f"'{namer.name}' could not name the clusters: {describe(error)}")

    chosen = merged_names(given, kept)
    cluster_map = replace(cluster_map.named(suggested, chosen), named_by_user=sorted(given))
    outcome = replace(trained.outcome, finished=replace(trained.outcome.result, names=cluster_map.names))
    return replace(trained, predictor=trained.predictor.changed(cluster_map=cluster_map), outcome=outcome)


def merged_names(first: Mapping[int, str], second: Mapping[int, str]) -> dict[int, str]:
    """The first names win, and no name is used twice."""
    taken = {name.casefold() for name in first.values()}
    free = {cluster: name for cluster, name in second.items() if name.casefold() not in taken}
    return {**free, **first}


def _with_outlier_scale(trained: Trained, training: np.ndarray | None) -> tuple[Trained, np.ndarray]:
    """Learn what the training rows are like. Return every row's oddness too."""
    predictor, components = trained.predictor, trained.components
    size = usual_size(trained.dataset.x)
    odd = oddness(trained.dataset.x, predictor.preprocessing, size)
    warn_of_empty_rows(odd)
    scale = OutlierScale.fit(trained.outcome.x, odd, components.argmax(axis=1), components.shape[1], training, size)
    return replace(trained, predictor=predictor.changed(outliers=scale)), odd


def scored(trained: Trained, odd: np.ndarray | None) -> Trained:
    """Give each row its confidence and, with its oddness, its outlier score."""
    trained = _calibrated(trained)
    predictor, outcome = trained.predictor, trained.outcome
    result = predictor.result_of(outcome.x, odd, outcome.codes, trained.components)

    of_component = predictor.cluster_map.of_component
    if predictor.divisions:
        own, count = trained.components.argmax(axis=1), predictor.clusters
        of_component = [int(np.bincount(result.cluster[own == one], minlength=1).argmax()) for one in range(count)]
    outcome = replace(outcome, probabilities=result.probabilities, finished=result, of_component=of_component)
    return replace(trained, outcome=outcome)


def _calibrated(trained: Trained) -> Trained:
    """Repeats and hints are votes already. Other methods know nothing of the hints, and would only disagree."""
    recipe, predictor = trained.recipe, trained.predictor
    calibrators = recipe.evaluators(Calibrator)
    if recipe.split or predictor.consensus or trained.dataset.hints or not calibrators:
        return replace(trained, predictor=predictor.changed(calibration=None))
    state, section = calibrators[0].fit(replace(trained.outcome, labels=None), random_stream(recipe.seed, "calibrate"))
    predictor = predictor.changed(calibration=(calibrators[0], state))
    return replace(trained, predictor=predictor, sections=[*trained.sections, section])

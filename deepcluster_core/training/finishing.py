"""From a trained model to the one that users get: its clusters in order, honest probabilities, and outlier scores."""

import logging
from dataclasses import replace

from deepcluster_core.data.dataset import Dataset
from deepcluster_core.interfaces.evaluator import Calibrator, Outcome
from deepcluster_core.interfaces.section import Section
from deepcluster_core.model.clusters import ClusterMap
from deepcluster_core.model.oddness import oddness, usual_size, warn_of_empty_rows
from deepcluster_core.model.outliers import OutlierScale
from deepcluster_core.model.predictor import Predictor
from deepcluster_core.randomness import random_stream
from deepcluster_core.recipe.schema import Recipe
from deepcluster_core.training.inputs import Prepared

log = logging.getLogger("deepcluster")


def finish(
    predictor: Predictor, outcome: Outcome, recipe: Recipe, dataset: Dataset, data: Prepared
) -> tuple[Outcome, list[Section]]:
    """Complete the predictor. Return the outcome that it gives, and any sections for the report."""
    components, sections = outcome.probabilities, []
    if not recipe.split:
        predictor.cluster_map = ClusterMap.by_size(components, recipe.min_size)
        if merged := components.shape[1] - len(predictor.cluster_map.names):
            log.warning(f"{merged} cluster(s) had fewer than {recipe.min_size:,} rows, and have joined their nearest.")
    calibrators = [] if recipe.split or predictor.consensus else recipe.evaluators(Calibrator)
    for calibrator in calibrators[:1]:
        unlabelled = replace(outcome, probabilities=predictor.cluster_map.probabilities(components), labels=None)
        state, section = calibrator.fit(unlabelled, random_stream(recipe.seed, "calibrate"))
        predictor.calibration = calibrator, state
        sections.append(section)

    size = usual_size(dataset.x)
    odd = oddness(dataset.x, data.preprocessing, size)
    warn_of_empty_rows(odd)
    predictor.outliers = OutlierScale.fit(data.x, odd, outcome.assigned, components.shape[1], data.training, size)
    result = predictor.result_of(data.x, odd, outcome.codes, components)
    if recipe.min_size > max(1, result.sizes.min()):
        log.warning(
            f"Even with two clusters, one has only {result.sizes.min():,} of the {recipe.min_size:,} rows wanted."
        )
    of_component = predictor.cluster_map.of_component
    return replace(outcome, probabilities=result.probabilities, finished=result, of_component=of_component), sections

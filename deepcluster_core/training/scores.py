"""What a trained model makes of the rows, and what the evaluators make of that."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from deepcluster_core.errors import RunError
from deepcluster_core.interfaces.evaluator import Outcome
from deepcluster_core.model.network import Network
from deepcluster_core.recipe.schema import Recipe
from deepcluster_core.training.inputs import Prepared

log = logging.getLogger("deepcluster")

ADVICE = {
    "clusters": "Try other learning rates, longer pretraining or lighter clustering losses.",
    "classes": "Check that the features are scaled and tell the classes apart, or try other learning rates.",
}


def outcome_of(network: Network, data: Prepared) -> Outcome:
    """Assign every row with a model as it stands."""
    codes = network.encode(data.x)
    probabilities = network.probabilities(codes)
    return Outcome(
        network.model, codes, probabilities, data.labels, data.split, data.x, data.preprocessing, side=data.side
    )


def scores_of(recipe: Recipe, outcome: Outcome) -> dict[str, Any]:
    """Return the evaluators' entries for `metrics.json`."""
    scores: dict[str, Any] = {}
    for evaluator in recipe.evaluate:
        scores |= evaluator.scores(replace(outcome, model=outcome.model.choosing(evaluator.using)))
    return scores


def scalars(scores: dict[str, Any]) -> dict[str, float]:
    """Keep the single numbers, and leave out the tables."""
    return {name: value for name, value in scores.items() if isinstance(value, int | float)}


def spreads(each: Sequence[dict[str, float]]) -> dict[str, dict[str, float]]:
    """Return the median and the range of each score over the repeats."""
    columns = {name: [scores[name] for scores in each if name in scores] for name in each[0]}
    return {name: {"median": float(np.median(v)), "min": min(v), "max": max(v)} for name, v in columns.items()}


def check_result(outcome: Outcome) -> None:
    """Refuse to call a collapse a result."""
    if not np.isfinite(outcome.probabilities.sum()):
        raise RunError("The trained model gives probabilities that are not finite. Lower the learning rates.")
    if np.ptp(outcome.assigned) == 0 and outcome.probabilities.shape[1] > 1:
        raise RunError(
            f"The run collapsed: every row fell into 1 of the {outcome.probabilities.shape[1]} {_unit(outcome)}. "
            f"history.csv has the losses. {ADVICE[_unit(outcome)]}"
        )


def usage(outcome: Outcome) -> dict[str, Any]:
    """Count the clusters or classes in use."""
    sizes = outcome.result.sizes
    asked, used, unit = len(sizes), int(np.count_nonzero(sizes)), _unit(outcome)
    if used < asked:
        log.warning(f"The rows were assigned to only {used} of the {asked} {unit}.")
    return {f"{unit}_asked": asked, f"{unit}_used": used, "sizes": sizes.tolist()}


def _unit(outcome: Outcome) -> str:
    return "clusters" if outcome.split is None else "classes"

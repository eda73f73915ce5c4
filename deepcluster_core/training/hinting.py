"""Making a trained model of any recipe follow hints."""

import logging

import numpy as np

from deepcluster_core.data.hints import Hints
from deepcluster_core.interfaces.evaluator import Bounds, Outcome
from deepcluster_core.interfaces.parts import Part, Prior
from deepcluster_core.model.divisions import Division
from deepcluster_core.model.predictor import Predictor
from deepcluster_core.registry.catalogue import Registry
from deepcluster_core.toolkit.geometry import centre_and_spread
from deepcluster_core.toolkit.scores import best_match

log = logging.getLogger("deepcluster")

NARROW = 256  # values; rows of up to as many keep what an encoder may have dropped, and cost little
ROW_SHARE = 0.7  # their spread, beside that of the codes


def follows_hints(part: Part) -> bool:
    """Tell whether a part reads the hints itself."""
    return set(Hints.columns) <= set(part.side_columns())


def with_hints(
    predictor: Predictor,
    outcome: Outcome,
    hints: Hints,
    start: np.ndarray,
    count: int,
    registry: Registry,
    rng: np.random.Generator,
) -> Predictor:
    """Divide all the model's own components anew, by the standard prior for hints. `start` is each row's cluster."""
    x, codes, weight = outcome.x, outcome.codes, 0.0
    has_a_network = any(part.kind == "encoder" and part.trainable for part in predictor.parts.values())
    if has_a_network and x.ndim == 2 and x.shape[1] <= NARROW:
        weight = ROW_SHARE * _radius(codes) / _radius(x)

    prior, size = registry.only_standard(Prior, "hints")(), codes.shape[1] + (x.shape[1] if weight else 0)
    division = Division(prior, list(range(predictor.clusters)), count, size, weight)
    return predictor.changed(divisions=[division.fit(x, codes, hints.as_side(len(x)) | {"start": start}, rng)])


def count_with_hints(hints: Hints, start: np.ndarray, bounds: Bounds) -> int:
    """Return the number of hinted classes, and of the clusters that hold no labelled row."""
    unclaimed = set(np.unique(start)) - {start[row] for row, _ in hints.labelled}
    count = max(len(hints.classes) + len(unclaimed), bounds.fewest)
    return min(count, bounds.most or count)


def hinted_names(hints: Hints, assigned: np.ndarray, clusters: int) -> dict[int, str]:
    """Give each class's name to the cluster that has its rows, and say which hints were not kept."""
    counts = np.zeros((len(hints.classes), clusters))
    for row, number in hints.labelled:
        counts[number, assigned[row]] += 1
    matches = [
        (number, cluster) for number, cluster in zip(*best_match(counts), strict=True) if counts[number, cluster]
    ]

    given = len(hints.labelled) + len(hints.pairs)
    kept = int(sum(counts[match] for match in matches))
    kept += sum((assigned[first] == assigned[second]) == same for first, second, same in hints.pairs)
    if kept < given:
        log.warning(
            f"The clusters keep {kept:,} of the {given:,} hints. Rows that are just alike cannot be parted, "
            "and pairs may ask for more clusters than there are."
        )
    else:
        log.info(f"The clusters keep all {given:,} hint(s).")
    return {int(cluster): hints.classes[number] for number, cluster in matches}


def _radius(points: np.ndarray) -> float:
    return centre_and_spread(points)[1] * points.shape[1] ** 0.5

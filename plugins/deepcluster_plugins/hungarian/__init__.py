"""Scoring clusters against labels that the run never saw."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from deepcluster_core import Evaluator, Labels, Outcome, Spec, hookimpl


def contingency(labels: Labels, assigned: np.ndarray, columns: int) -> np.ndarray:
    """Count the labelled rows of each class (down) in each cluster (across)."""
    counts = np.zeros((len(labels.names), columns), dtype=int)
    np.add.at(counts, (labels.numbers[labels.known], assigned[labels.known]), 1)
    return counts


def best_match(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pair classes with clusters, one to one, so that the most rows agree."""
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment(counts, maximize=True)


def agreement(labels: Labels, assigned: np.ndarray, counts: np.ndarray, right: int) -> dict[str, Any]:
    """Return the scores that every labelled run has, given how many rows count as right."""
    from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

    pair = labels.numbers[labels.known], assigned[labels.known]
    return {
        "accuracy": float(right / counts.sum()),
        "nmi": float(normalized_mutual_info_score(*pair)),
        "ari": float(adjusted_rand_score(*pair)),
        "confusion": {"classes": labels.names, "counts": counts.tolist()},
    }


def matched_scores(labels: Labels, assigned: np.ndarray, clusters: int) -> dict[str, Any]:
    """Return the scores under the best match."""
    counts = contingency(labels, assigned, clusters)
    return agreement(labels, assigned, counts, counts[best_match(counts)].sum())


def cluster_order(outcome: Outcome) -> list[int]:
    """Order the clusters like their classes, for pictures only. Unmatched ones come last."""
    clusters = outcome.probabilities.shape[1]
    matched = best_match(contingency(outcome.labels, outcome.assigned, clusters))[1].tolist() if outcome.labels else []
    return list(dict.fromkeys([*matched, *range(clusters)]))


class Hungarian(Evaluator):
    """Accuracy under the best one-to-one match of clusters to classes, NMI, ARI and the confusion matrix.

    It joins every clustering, and does nothing where there are no labels.
    """

    name = "hungarian"
    standard_for = "clustering"

    def scores(self, outcome: Outcome) -> dict[str, Any]:
        """Score the rows that have a label. A classifier is scored on its test rows by another evaluator."""
        if (labels := outcome.labels) is None or outcome.split is not None:
            return {}
        return matched_scores(labels, outcome.assigned, outcome.probabilities.shape[1])

    def figures(self, outcome: Outcome) -> Iterator[tuple[str, Any]]:
        """Yield the confusion matrix, with the matched clusters on its diagonal."""
        if outcome.labels and outcome.split is None:
            from deepcluster_plugins.drawing import matrix

            order = cluster_order(outcome)
            counts = contingency(outcome.labels, outcome.assigned, len(order))[:, order]
            yield "confusion", matrix(counts, outcome.labels.names, [str(cluster) for cluster in order], "cluster")


@hookimpl
def deepcluster_components() -> list[type[Spec]]:
    return [Hungarian]

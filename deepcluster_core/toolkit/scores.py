"""Scoring clusters against labels."""

from typing import Any

import numpy as np

from deepcluster_core.data.labels import Labels
from deepcluster_core.interfaces.evaluator import Outcome


def contingency(labels: Labels, assigned: np.ndarray, columns: int) -> np.ndarray:
    """Count the labelled rows of each class (down) in each cluster (across)."""
    counts = np.zeros((len(labels.names), columns), dtype=int)
    np.add.at(counts, (labels.numbers[labels.known], assigned[labels.known]), 1)
    return counts


def best_match(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pair classes with clusters, one to one, so that the most rows agree."""
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment(counts, maximize=True)


def label_scores(labels: Labels, assigned: np.ndarray, counts: np.ndarray, right: int) -> dict[str, Any]:
    """Return accuracy, NMI, ARI and the confusion matrix, given the `contingency` and how many rows are right."""
    from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

    pair = labels.numbers[labels.known], assigned[labels.known]
    return {
        "accuracy": float(right / counts.sum()),
        "nmi": float(normalized_mutual_info_score(*pair)),
        "ari": float(adjusted_rand_score(*pair)),
        "confusion": {"classes": labels.names, "counts": counts.tolist()},
    }


def matched_scores(labels: Labels, assigned: np.ndarray, clusters: int) -> dict[str, Any]:
    """Return the `label_scores` under the best match."""
    counts = contingency(labels, assigned, clusters)
    return label_scores(labels, assigned, counts, counts[best_match(counts)].sum())


def cluster_order(outcome: Outcome) -> list[int]:
    """Order the clusters like their classes, for pictures only. Unmatched ones come last."""
    clusters = outcome.probabilities.shape[1]
    if outcome.labels is None:
        return list(range(clusters))
    _, matched = best_match(contingency(outcome.labels, outcome.assigned, clusters))
    return list(dict.fromkeys([*matched.tolist(), *range(clusters)]))

"""Scoring a classifier on the rows that it was not trained on."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from deepcluster_core import Evaluator, Headline, Labels, Outcome
from deepcluster_core.toolkit import confusion_figure, contingency, label_scores


class Classification(Evaluator):
    """Validation and test error; on the test rows also accuracy, precision, recall and the confusion matrix.

    It joins every classifier.
    """

    name = "classification"
    standard_for = "classifier"
    headlines = (Headline("accuracy", "test accuracy", percent=True), Headline("nmi", "NMI"), Headline("ari", "ARI"))

    def scores(self, outcome: Outcome) -> dict[str, Any]:
        """Return the scores as fractions. A precision or recall of no rows is null."""
        scores: dict[str, Any] = {}
        for split in "train", "validation", "test":
            labels = _labels_in(outcome, split)
            if labels:
                counts = contingency(labels, outcome.assigned, len(labels.names))
                scores[f"{split}_error"] = float((counts.sum() - counts.trace()) / counts.sum())
        tested = _labels_in(outcome, "test")
        return scores | _test_scores(tested, outcome.assigned) if tested else scores

    def figures(self, outcome: Outcome) -> Iterator[tuple[str, Any]]:
        """Yield the confusion matrix of the test rows."""
        if labels := _labels_in(outcome, "test"):
            counts = contingency(labels, outcome.assigned, len(labels.names))
            yield "confusion", confusion_figure(counts, labels.names, labels.names, "predicted class (test rows)")


def _test_scores(labels: Labels, assigned: np.ndarray) -> dict[str, Any]:
    counts = contingency(labels, assigned, len(labels.names))
    right, predicted, rows = counts.diagonal(), counts.sum(axis=0), counts.sum(axis=1)
    per_class = {
        name: {
            "precision": _ratio(right[number], predicted[number]),
            "recall": _ratio(right[number], rows[number]),
            "rows": int(rows[number]),
        }
        for number, name in enumerate(labels.names)
    }
    return label_scores(labels, assigned, counts, right.sum()) | {"per_class": per_class}


def _labels_in(outcome: Outcome, split: str) -> Labels | None:
    """Return the labels with those of the other splits hidden, or None if that leaves none."""
    if outcome.labels is None or outcome.split is None:
        return None
    labels = Labels(np.where(outcome.split == split, outcome.labels.numbers, -1), outcome.labels.values)
    return labels if labels.known.any() else None


def _ratio(part: int, whole: int) -> float | None:
    return float(part / whole) if whole else None

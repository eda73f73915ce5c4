"""Scoring a classifier on the rows that it was not trained on."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from deepcluster_core import Evaluator, Labels, Outcome, Spec, hookimpl
from deepcluster_plugins.hungarian import agreement, contingency


class Classification(Evaluator):
    """Validation and test error; on the test rows also accuracy, precision, recall and the confusion matrix.

    It joins every classifier.
    """

    name = "classification"
    standard_for = "classifier"

    def scores(self, outcome: Outcome) -> dict[str, Any]:
        """Return the scores as fractions. A precision or recall of no rows is null."""
        scores: dict[str, Any] = {}
        for split in "train", "validation", "test":
            if (labels := _labels_in(outcome, split)) is not None:
                counts = contingency(labels, outcome.assigned, len(labels.names))
                scores[f"{split}_error"] = float((counts.sum() - counts.trace()) / counts.sum())
        if labels is None:
            return scores
        classes = {
            name: {"precision": _ratio(right, predicted), "recall": _ratio(right, rows), "rows": int(rows)}
            for name, right, predicted, rows in zip(
                labels.names, counts.diagonal(), counts.sum(0), counts.sum(1), strict=True
            )
        }
        return scores | agreement(labels, outcome.assigned, counts, counts.trace()) | {"per_class": classes}

    def figures(self, outcome: Outcome) -> Iterator[tuple[str, Any]]:
        """Yield the confusion matrix of the test rows."""
        if labels := _labels_in(outcome, "test"):
            from deepcluster_plugins.drawing import matrix

            counts = contingency(labels, outcome.assigned, len(labels.names))
            yield "confusion", matrix(counts, labels.names, labels.names, "predicted class (test rows)")


def _labels_in(outcome: Outcome, split: str) -> Labels | None:
    """Return the labels with those of the other splits hidden, or None if that leaves none."""
    if outcome.labels is None or outcome.split is None:
        return None
    labels = Labels(np.where(outcome.split == split, outcome.labels.numbers, -1), outcome.labels.values)
    return labels if labels.known.any() else None


def _ratio(part: int, whole: int) -> float | None:
    return float(part / whole) if whole else None


@hookimpl
def deepcluster_components() -> list[type[Spec]]:
    return [Classification]

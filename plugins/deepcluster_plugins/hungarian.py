"""Scoring clusters against labels that the run never saw."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from deepcluster_core import Evaluator, Headline, Outcome
from deepcluster_core.toolkit import cluster_order, confusion_figure, contingency, matched_scores


class Hungarian(Evaluator):
    """Accuracy under the best one-to-one match of clusters to classes, NMI, ARI and the confusion matrix.

    It joins every clustering, and does nothing where there are no labels.
    """

    name = "hungarian"
    standard_for = "clustering"
    headlines = (
        Headline("accuracy", "accuracy", percent=True),
        Headline("largest_class", "in the largest class", percent=True, compares=False),
        Headline("nmi", "NMI"),
        Headline("ari", "ARI"),
    )

    def scores(self, outcome: Outcome) -> dict[str, Any]:
        """Score the rows that have a label. A classifier is scored on its test rows by another evaluator."""
        if outcome.labels is None or outcome.split is not None:
            return {}
        scores = matched_scores(outcome.labels, outcome.assigned, outcome.probabilities.shape[1])
        classes = outcome.labels.numbers[outcome.labels.known]
        largest = float(np.bincount(classes).max() / len(classes))
        return {"accuracy": scores["accuracy"], "largest_class": largest, **scores}

    def figures(self, outcome: Outcome) -> Iterator[tuple[str, Any]]:
        """Yield the confusion matrix, with the matched clusters on its diagonal."""
        if outcome.labels and outcome.split is None:
            order = cluster_order(outcome)
            counts = contingency(outcome.labels, outcome.assigned, len(order))[:, order]
            columns = [str(cluster) for cluster in order]
            yield "confusion", confusion_figure(counts, outcome.labels.names, columns, "cluster")

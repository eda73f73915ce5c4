"""Cluster classification, in the style of CCNN."""

import numpy as np
from pydantic import Field

from deepcluster_core import Batch, Columns, Loss, Model, Need, Survey, Tensor


class ClusterClassification(Loss):
    """The head's error in telling the prior's clusters, on the rows that are nearest to their centres."""

    name = "cluster_classification"

    keep: float = Field(default=0.5, gt=0, le=1)
    """The share of each cluster that counts. One cut for all would favour the tight clusters."""

    def needs(self) -> list[Need]:
        """Clusters to learn, and a head to learn them."""
        return [
            Need("prior", "distances", "measures the distances to the centres of the prior"),
            Need("head", "error", "trains the head by gradient"),
        ]

    def refresh(self, survey: Survey) -> Columns:
        """Label every row with its cluster, and choose the rows that count."""
        clusters = survey.per_code(survey.model.prior.probabilities).argmax(axis=1)
        distances = survey.per_code(survey.model.prior.distances)[np.arange(len(clusters)), clusters]
        kept = np.zeros(len(clusters))
        for cluster in np.unique(clusters):
            members = clusters == cluster
            kept[members] = distances[members] <= np.quantile(distances[members], self.keep)
        return {"pseudo_label": clusters, "pseudo_weight": kept / kept.mean()}

    def values(self, model: Model, batch: Batch) -> Tensor:
        """Return the errors, weighted so that their mean is that of the kept rows."""
        errors = model.head.error(model.head(batch.codes(model)), batch.columns["pseudo_label"])
        return errors * batch.columns["pseudo_weight"]

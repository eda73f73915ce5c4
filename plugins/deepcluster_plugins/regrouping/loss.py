"""The loss that teaches the corrected clusters."""

import numpy as np
from pydantic import Field

from deepcluster_core import Batch, Columns, Graph, Loss, Model, Need, Survey, Tensor
from deepcluster_plugins.neighbours import Nearest

TINY = 1e-30


class Regroup(Loss):
    """The cross-entropy to the current clusters, after tight groups of rows have moved along the neighbour graph.

    A loss on pairs cannot move a rare style, such as crossed sevens, as each of its rows is held by the others.
    """

    name = "regroup"

    graph: Graph = Nearest(count=10)
    """Gives each row's neighbours, once, at the start of the stage."""
    leniency: float = Field(default=0.0, ge=0, le=1)
    """Above 0, the network may overrule the graph on rows that it is sure of. Use it once whole styles have moved."""

    def needs(self) -> list[Need]:
        """Assignments to correct."""
        return [Need("prior", why="corrects the assignments of the prior")]

    def refresh(self, survey: Survey) -> Columns:
        """Regroup the rows as the prior now assigns them. A cluster that would lose half its first size stays."""
        from .moves import regrouped

        assigned = survey.per_code(survey.model.prior.probabilities).argmax(axis=1)
        if survey.columns:
            near, first, last = (survey.columns[f"regroup.{key}"] for key in ("near", "first", "cluster"))
        else:
            near, first, last = self.graph.neighbours(survey.x, survey.codes, survey.rng), assigned, assigned
        moved = regrouped(assigned, near, survey.rng)
        dwindling = 2 * np.bincount(moved, minlength=survey.clusters) < np.bincount(first, minlength=survey.clusters)
        corrected = np.where(dwindling[last], last, moved)
        return {"regroup.near": near, "regroup.first": first, "regroup.cluster": corrected}

    def values(self, model: Model, batch: Batch) -> Tensor:
        """For the probability p of each row's new cluster, return -log p, or (1 - p^leniency) / leniency."""
        from keras import ops

        probabilities = model.prior.probabilities(batch.codes(model))
        p = ops.take_along_axis(probabilities, batch.columns["regroup.cluster"][:, None], axis=1)[:, 0] + TINY
        return (1 - p**self.leniency) / self.leniency if self.leniency else -ops.log(p)

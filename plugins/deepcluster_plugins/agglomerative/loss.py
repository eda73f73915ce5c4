"""The triplet loss, on groups that grow from round to round."""

from typing import Annotated, Literal

from pydantic import Field

from deepcluster_core import Batch, Columns, Loss, Model, Survey, Tensor
from deepcluster_core.toolkit import squared_distances, unit_length

FEWEST_NEIGHBOURS, MOST_NEIGHBOURS = 20, 80
AFFORDABLE_EDGES = 1_000_000


class Agglomerative(Loss):
    """Merge small groups along the neighbour graph, round by round, and train each group's codes to lie together.

    A row is compared with one random row of its group, and with all rows of other groups in the batch. The codes are
    scaled to length 1 first. Fit a prior on them afterwards, to assign rows.
    """

    name = "agglomerative"

    neighbours: Annotated[int, Field(ge=1, le=200)] | Literal["auto"] = 20
    """Edges from each row. With few, small islands end as clusters: 'auto' takes up to 80, or 20 on large data."""
    merging: float = Field(default=0.5, gt=0, le=1)
    """The share of the stage after which only as many groups as clusters remain."""
    pull: float = Field(default=1.0, gt=0)
    """The factor on the distance within a group."""
    margin: float = Field(default=0.2, ge=0)
    """How much further away other groups should be."""

    def refresh(self, survey: Survey) -> Columns:
        """Merge, so that the number of groups falls by one factor in each round, and draw the partners."""
        from . import merging

        groups = survey.columns.get("group")
        if groups is None or groups.max() >= survey.clusters:
            codes = unit_length(survey.codes())
            graph = merging.affinity_graph(codes, self._neighbours(len(codes), survey.clusters), survey.rng)
            groups = merging.first_groups(graph, survey.clusters) if groups is None else groups
            ahead = max(0.0, 1 - survey.progress / self.merging)
            count = survey.clusters * max(1, len(codes) / survey.clusters / merging.FIRST_SIZE) ** ahead
            groups = merging.merge(graph, codes, groups, round(count))
        return {"group": groups, "partner": merging.partners(groups, survey.rng)}

    def _neighbours(self, rows: int, clusters: int) -> int:
        if self.neighbours != "auto":
            return min(self.neighbours, rows // clusters)
        wanted = min(MOST_NEIGHBOURS, AFFORDABLE_EDGES // rows, rows // (4 * clusters))
        return min(max(wanted, FEWEST_NEIGHBOURS), rows // clusters)

    def values(self, model: Model, batch: Batch) -> Tensor:
        """Return the mean of max(0, pull d(a, p) - d(a, n) + margin) over each row's negatives, or 0 without any."""
        from keras import ops

        partners = model.encoder(batch.augment(batch.rows(batch.columns["partner"])))
        a, p = (ops.normalize(z, axis=1) for z in (batch.codes(model), partners))
        within = ops.sum(ops.square(a - p), axis=1, keepdims=True)
        between = squared_distances(a, ops=ops)
        other = ops.cast(ops.not_equal(batch.columns["group"][:, None], batch.columns["group"]), "float32")
        hinges = ops.relu(self.pull * within - between + self.margin)
        return ops.sum(hinges * other, axis=1) / ops.maximum(ops.sum(other, axis=1), 1)

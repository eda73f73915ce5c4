"""The two losses on pairs of rows."""

from typing import Literal

import numpy as np
from pydantic import Field

from deepcluster_core import Batch, Columns, Graph, Loss, Model, Need, Survey, Tensor
from deepcluster_core.toolkit import draw_neighbour, squared_distances
from deepcluster_plugins.neighbours import Nearest

TINY = 1e-8


class _Paired(Loss):
    graph: Graph = Nearest()
    """Gives each row's neighbours, once, at the start of the stage."""
    own: float = Field(default=0.0, ge=0, le=1)
    """The share of the rows whose partner is another view of themselves, and not a neighbour."""
    hops: int = Field(default=0, ge=0, le=20)
    """Further steps along the graph, each taken half of the time. They let a partner be a neighbour's neighbour."""

    def refresh(self, survey: Survey) -> Columns:
        """Draw each row's partner for the round."""
        near, rows = survey.columns.get(f"{self.name}.near"), np.arange(len(survey.x))
        if near is None:
            near = rows[:, None] if self.own == 1 else self.graph.neighbours(survey.x, survey.codes, survey.rng)
        drawn = draw_neighbour(near, survey.rng)
        for _ in range(self.hops):
            onward = draw_neighbour(near[drawn], survey.rng)
            drawn = np.where(survey.rng.random(len(rows)) < 0.5, onward, drawn)
        partners = np.where(survey.rng.random(len(rows)) < self.own, rows, drawn)
        return {f"{self.name}.near": near, f"{self.name}.partner": partners}

    def pair(self, model: Model, batch: Batch) -> tuple[Tensor, Tensor]:
        """Return the codes of the rows and of their partners."""
        from keras import ops

        partners = batch.augment(batch.rows(batch.columns[f"{self.name}.partner"]))
        # Under batch normalisation, codes from two passes would differ by their statistics alone.
        has_batch_statistics = bool(getattr(model.encoder, "non_trainable_weights", None))
        if batch.encoded is not None and not has_batch_statistics:
            return batch.encoded, model.encoder(partners)
        batch.encoded, second = ops.split(model.encoder(ops.concatenate([batch.view, partners])), 2)
        return batch.encoded, second


class NeighbourContrast(_Paired):
    """The cross-entropy of picking each row's partner from the batch, by the similarity 1 / (1 + squared distance)."""

    name = "neighbour_contrast"

    temperature: float | None = Field(default=None, gt=0)
    """Use the similarity exp(cosine / temperature) instead, as InfoNCE does. It suits an encoder with 'unit_codes'."""

    def values(self, model: Model, batch: Batch) -> Tensor:
        """Return the mean of both directions."""
        from keras import ops

        a, b = self.pair(model, batch)
        if self.temperature:
            logits = ops.normalize(a) @ ops.transpose(ops.normalize(b)) / self.temperature
            return (ops.logsumexp(logits, axis=0) + ops.logsumexp(logits, axis=1)) / 2 - ops.diagonal(logits)
        similar = 1 / (1 + ops.relu(squared_distances(a, b, ops)))
        totals = ops.log(ops.sum(similar, axis=0)) + ops.log(ops.sum(similar, axis=1))
        return totals / 2 + ops.log1p(ops.sum(ops.square(a - b), axis=1))


class MutualInformation(_Paired):
    """Minus the mutual information between the cluster of a row and that of its partner, as in IIC."""

    name = "mutual_information"

    sizes: Literal["start", "equal"] = "start"
    """The sizes that the clusters are drawn to: those that they start with, or equal ones as in the plain measure."""

    def needs(self) -> list[Need]:
        """Assignments to compare."""
        return [Need("prior", why="compares the assignments of the prior")]

    def refresh(self, survey: Survey) -> Columns:
        """Also note how large each row's cluster is at the start."""
        start = survey.columns.get("start_cluster")
        if start is None:
            start = survey.per_code(survey.model.prior.probabilities).argmax(axis=1)
        shares = (np.bincount(start, minlength=survey.clusters) + 1) / (len(start) + survey.clusters)
        tilt = np.log(shares * survey.clusters) if self.sizes == "start" else np.zeros(survey.clusters)
        return {**super().refresh(survey), "start_cluster": start, "tilt": np.tile(tilt, (len(start), 1))}

    def values(self, model: Model, batch: Batch) -> Tensor:
        """Return the batch's value for every row."""
        from keras import ops

        p, q = map(model.prior.probabilities, self.pair(model, batch))
        joint = (ops.transpose(p) @ q + ops.transpose(q) @ p) / (2 * p.shape[0])
        sizes = ops.sum(joint, axis=1)
        information = ops.sum(joint * ops.log(joint + TINY)) - 2 * ops.sum(sizes * ops.log(sizes + TINY))
        return -information - ops.sum(sizes * batch.columns["tilt"], axis=1)

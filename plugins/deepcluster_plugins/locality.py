"""The two auxiliary losses of DEN. They shape the codes; a prior that is fitted afterwards clusters them."""

import numpy as np
from pydantic import Field

from deepcluster_core import Batch, Columns, Loss, Model, Survey, Tensor
from deepcluster_core.toolkit import nearest

SMOOTHING = 1e-8  # the root has no gradient at 0


class Locality(Loss):
    """The squared distances from each code to those of its row's nearest rows, weighted by exp(-d / the mean d).

    Neighbours are found once, among the rows themselves. Each round draws one per row, which gives their sum on
    average. Alone it shrinks all codes to a point, so pair it with 'reconstruction'.
    """

    name = "locality"

    neighbours: int = Field(default=5, ge=1, le=100)
    """Per row."""
    relative: bool = False
    """Divide by the variance of the batch's codes, so that shrinking them gains nothing."""

    def refresh(self, survey: Survey) -> Columns:
        """Find the neighbours if they are not known, and draw one for each row."""

        if survey.columns:
            near, closeness = survey.columns["near"], survey.columns["closeness"]
        else:
            distances, near = nearest(survey.x, self.neighbours, survey.rng)
            closeness = np.exp(-distances / (distances.mean() or 1))
        drawn = survey.rng.permuted(np.indices(near.shape)[1], axis=1)
        return {"near": np.take_along_axis(near, drawn, 1), "closeness": np.take_along_axis(closeness, drawn, 1)}

    def values(self, model: Model, batch: Batch) -> Tensor:
        """Return the term of each row's first neighbour, times the number of neighbours."""
        from keras import ops

        near, closeness, z = batch.columns["near"], batch.columns["closeness"], batch.codes(model)
        distances = ops.sum(ops.square(z - model.encoder(batch.augment(batch.rows(near[:, 0])))), axis=1)
        unit = ops.sum(ops.var(z, axis=0)) + SMOOTHING if self.relative else 1.0
        return near.shape[1] * closeness[:, 0] * distances / unit


class GroupSparsity(Loss):
    """Cut the code into blocks, and sum their lengths, each times the root of its size. Few blocks stay active."""

    name = "group_sparsity"

    size: int = Field(default=2, ge=1)
    """Units per block; the last may have fewer. DEN has a block per cluster."""

    def values(self, model: Model, batch: Batch) -> Tensor:
        """Return each row's sum."""
        from keras import ops

        z = batch.codes(model)
        blocks = np.arange(z.shape[1]) // self.size
        members = np.eye(blocks[-1] + 1, dtype=np.float32)[blocks]
        return ops.sum(ops.sqrt((ops.matmul(ops.square(z), members) + SMOOTHING) * members.sum(axis=0)), axis=1)

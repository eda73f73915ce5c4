"""The Keras side of `online_kmeans`."""

from typing import TYPE_CHECKING

import keras
import numpy as np
from keras import ops

from deepcluster_core import Batch, Context, Tensor, Updater

if TYPE_CHECKING:
    from .update import OnlineKmeans


class RunningMeans(Updater):
    """The batch form of DCN's rule, in which each code moves its centroid by 1 / count."""

    def __init__(self, spec: "OnlineKmeans", context: Context) -> None:
        self.model, self.memory, self.patience = context.model, spec.memory, 2 * context.steps_per_epoch
        self.counts = keras.Variable(np.full(context.clusters, spec.count, np.float32), trainable=False)
        self.idle = keras.Variable(np.zeros(context.clusters, np.float32), trainable=False)
        self.variables = [self.counts, self.idle]

    def step(self, batch: Batch) -> dict[str, Tensor]:
        """Move the centroids, and report the mean squared distance to the nearest."""
        z, clusters = batch.codes(self.model), self.counts.shape[0]
        distances = self.model.prior.distances(z)
        nearest = ops.min(distances, axis=1)
        members = ops.transpose(ops.one_hot(ops.argmin(distances, axis=1), clusters))
        joined = ops.sum(members, axis=1)
        counts = ops.minimum(self.counts, self.memory) + joined
        idle = ops.where(joined > 0, 0.0, self.idle + 1)
        # The centroid that has been idle longest, if too long, goes all the way to the worst-served code.
        lost = ops.one_hot(ops.argmax(idle), clusters) * ops.cast(ops.max(idle) > self.patience, "float32")
        reseeding = ops.outer(lost, ops.one_hot(ops.argmax(nearest), z.shape[0]))
        self.model.prior.move_centres(members / ops.maximum(counts, 1)[:, None] + reseeding, z)
        self.counts.assign(counts * (1 - lost) + lost)
        self.idle.assign(idle * (1 - lost))
        return {"inertia": ops.mean(nearest)}

"""The Keras side of centroids."""

from typing import TYPE_CHECKING, Any

import keras
import numpy as np
from keras import ops

from deepcluster_core import Batch, Context, InputError, Tensor, Updater
from deepcluster_plugins.starts import centre_and_spread
from deepcluster_plugins.starts.graph import means_of

if TYPE_CHECKING:
    from deepcluster_plugins.centroids import Centroids, OnlineKmeans, StudentT

MAX_WHITENED = 4_096
FLOOR = 0.02  # a share of the codes' variance, so that whitening does not magnify a direction that they hardly use


class CentroidLayer(keras.Layer):
    """The means live in the space where distances are measured, so their learning rate suits any encoder."""

    def __init__(self, spec: "Centroids | StudentT", context: Context) -> None:
        super().__init__()
        self.spec: Any = spec
        self.rng, self.whitened, size = context.rng, spec.metric == "whitened", context.code_size
        if self.whitened and size > MAX_WHITENED:
            raise InputError(f"'{spec.name}' whitens codes of up to {MAX_WHITENED:,} values. Use 'metric: euclidean'.")
        self.means = self.add_weight(shape=(context.clusters, size), initializer="zeros")
        self.shift = self.add_weight(shape=(size,), initializer="zeros", trainable=False)
        self.variance = self.add_weight(shape=(), initializer="ones", trainable=False)
        if self.whitened:
            self.whitening = self.add_weight(shape=(size, size), initializer="identity", trainable=False)
        self.built = True

    def fit(self, codes: np.ndarray, labels: np.ndarray | None = None) -> None:
        """Put the centroids at the means of a partition."""
        shift, scale = centre_and_spread(codes)
        (count, size), (sample, groups) = self.means.shape, self.spec.partition(codes, self.means.shape[0], self.rng)
        sample = sample - shift
        # Where the codes have too few distinct values, the spare centroids repeat others and stay empty.
        means = np.resize(means_of(sample, groups), (count, size))
        offsets = sample - means[groups]
        if self.whitened:
            values, vectors = np.linalg.eigh(offsets.T @ offsets / len(offsets))
            whitening = vectors / np.sqrt((values + FLOOR * scale**2) * size)
            self.whitening.assign(whitening)
        self.shift.assign(shift)
        self.means.assign(means @ whitening if self.whitened else means)
        self.variance.assign(1 / size if self.whitened else np.mean(np.square(offsets)) + 1e-6 * scale**2)

    def placed(self, z: Tensor) -> Tensor:
        """Return the codes in the means' space."""
        return (z - self.shift) @ self.whitening if self.whitened else z - self.shift

    def distances(self, z: Tensor) -> Tensor:
        """Return the squared distance to each centroid."""
        z = self.placed(z)
        squares = ops.sum(ops.square(z), axis=1, keepdims=True) + ops.sum(ops.square(self.means), axis=1)
        return ops.relu(squares - 2 * z @ ops.transpose(self.means))

    def probabilities(self, z: Tensor) -> Tensor:
        """Return the posterior of round Gaussians with the starting clusters' variance."""
        return ops.softmax(-self.distances(z) / (2 * self.variance * self.spec.softness))

    def centres(self) -> Tensor:
        """Return the centroids as codes."""
        return (self.means @ ops.inv(ops.copy(self.whitening)) if self.whitened else self.means) + self.shift

    def move_centres(self, shares: Tensor, z: Tensor) -> None:
        """Move centre k the share `shares[k, i]` of the way to code i, for all i at once."""
        self.means.assign(self.means * (1 - ops.sum(shares, axis=1, keepdims=True)) + shares @ self.placed(z))


class StudentLayer(CentroidLayer):
    """Centroids whose pull falls off as a power of the distance."""

    def probabilities(self, z: Tensor) -> Tensor:
        """Return the normalised Student's t kernel."""
        return ops.softmax(-(self.spec.freedom + 1) / 2 * ops.log1p(self.distances(z) / self.spec.freedom))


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
        lost = ops.one_hot(ops.argmax(idle), clusters) * ops.cast(ops.max(idle) > self.patience, "float32")
        reseeding = ops.outer(lost, ops.one_hot(ops.argmax(nearest), z.shape[0]))
        self.model.prior.move_centres(members / ops.maximum(counts, 1)[:, None] + reseeding, z)
        self.counts.assign(counts * (1 - lost) + lost)
        self.idle.assign(idle * (1 - lost))
        return {"inertia": ops.mean(nearest)}

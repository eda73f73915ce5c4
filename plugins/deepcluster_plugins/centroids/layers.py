"""The centroids' weights, and how they assign a code."""

from typing import TYPE_CHECKING, Any

import numpy as np

from deepcluster_core import Context, InputError, Tensor
from deepcluster_core.toolkit import PortableLayer, centre_and_spread, means_of, squared_distances

if TYPE_CHECKING:
    from .priors import Centroids, StudentT

MAX_WHITENED = 4_096
FLOOR = 0.02  # a share of the codes' variance, so that whitening does not magnify a direction that they hardly use


class CentroidLayer(PortableLayer):
    """The means live in the space where distances are measured, so their learning rate suits any encoder."""

    def __init__(self, spec: "Centroids | StudentT", context: Context) -> None:
        super().__init__(context)
        self.spec: Any = spec
        self.rng, size = context.rng, context.code_size
        self.whitened = spec.metric == "whitened"
        if self.whitened and size > MAX_WHITENED:
            raise InputError(f"'{spec.name}' whitens codes of up to {MAX_WHITENED:,} values. Use 'metric: euclidean'.")
        self.means = self.new_weight(np.zeros((context.clusters, size)), trainable=True)
        self.shift = self.new_weight(np.zeros(size))
        self.variance = self.new_weight(1)
        if self.whitened:
            self.whitening = self.new_weight(np.eye(size))

    def fit(self, codes: np.ndarray, labels: np.ndarray | None = None) -> None:
        """Put the centroids at the means of a partition."""
        shift, scale = centre_and_spread(codes)
        count, size = self.means.shape
        sample, groups = self.spec.partition(codes, count, self.rng)
        sample = sample - shift
        # Where the codes have too few distinct values, the spare centroids repeat others and stay empty.
        means = np.resize(means_of(sample, groups), (count, size))
        offsets = sample - means[groups]
        self.shift.assign(shift)
        if self.whitened:
            values, vectors = np.linalg.eigh(offsets.T @ offsets / len(offsets))
            whitening = vectors / np.sqrt((values + FLOOR * scale**2) * size)
            self.whitening.assign(whitening)
            self.means.assign(means @ whitening)
            self.variance.assign(1 / size)
        else:
            self.means.assign(means)
            self.variance.assign(np.mean(np.square(offsets)) + 1e-6 * scale**2)

    def placed(self, z: Tensor) -> Tensor:
        """Return the codes in the means' space."""
        return (z - self.shift) @ self.whitening if self.whitened else z - self.shift

    def distances(self, z: Tensor) -> Tensor:
        """Return the squared distance to each centroid."""
        return self.ops.relu(squared_distances(self.placed(z), self.means, self.ops))

    def probabilities(self, z: Tensor) -> Tensor:
        """Return the posterior of round Gaussians with the starting clusters' variance."""
        return self.ops.softmax(-self.distances(z) / (2 * self.variance * self.spec.softness))

    def centres(self) -> Tensor:
        """Return the centroids as codes."""
        unwhitened = self.means @ self.ops.inv(self.ops.copy(self.whitening)) if self.whitened else self.means
        return unwhitened + self.shift

    def move_centres(self, shares: Tensor, z: Tensor) -> None:
        """Move centre k the share `shares[k, i]` of the way to code i, for all i at once."""
        self.means.assign(self.means * (1 - self.ops.sum(shares, axis=1, keepdims=True)) + shares @ self.placed(z))


class StudentLayer(CentroidLayer):
    """Centroids whose pull falls off as a power of the distance."""

    def probabilities(self, z: Tensor) -> Tensor:
        """Return the normalised Student's t kernel."""
        freedom = self.spec.freedom
        return self.ops.softmax(-(freedom + 1) / 2 * self.ops.log1p(self.distances(z) / freedom))

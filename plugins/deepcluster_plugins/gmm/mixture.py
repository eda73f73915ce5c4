"""The mixture's weights, and its arithmetic."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from deepcluster_core import Context, InputError, Tensor
from deepcluster_core.toolkit import PortableLayer, centre_and_spread

if TYPE_CHECKING:
    from .prior import Gmm

MAX_COVARIANCE_VALUES = 20_000_000
FIT_VALUES = 50_000_000  # bounds the (components, rows, code size) array of a full EM step
JITTER = 1e-5  # keeps a factor defined where rows repeat or a dimension is constant
PSEUDO_COUNT = 1e-8  # keeps a component without rows where it is


class Mixture(PortableLayer):
    """The parameters are unconstrained, so a gradient step and an EM step can change the same weights.

    They live in standardised codes, (z - shift) / scale, so that `floor`, learning rates and float32's
    precision mean the same for any encoder. The density and the samples are in the codes' own units.
    """

    def __init__(self, spec: "Gmm", context: Context) -> None:
        super().__init__(context)
        self.spec, self.rng = spec, context.rng
        count, size = context.clusters, context.code_size
        if count * size**2 > MAX_COVARIANCE_VALUES:
            raise InputError(
                f"'{spec.name}' with {count} clusters on codes of size {size} is past its limit of "
                f"{MAX_COVARIANCE_VALUES:,} for clusters x size x size. Use a smaller code."
            )
        self.count, self.size = count, size
        self.logits = self.new_weight(np.zeros(count), trainable=True)
        self.means = self.new_weight(np.zeros((count, size)), trainable=True)
        # Cholesky factors, with the logarithm of the diagonal.
        matrices = 1 if spec.covariance == "tied" else count
        self.factors = self.new_weight(np.zeros((matrices, size, size)), trainable=True)
        self.shift = self.new_weight(np.zeros(size))
        self.scale = self.new_weight(1)

    def fit(self, codes: np.ndarray, labels: np.ndarray | None = None) -> None:
        """Start from a partition of the codes, then take the requested EM steps."""
        shift, scale = centre_and_spread(codes)
        self.shift.assign(shift)
        self.scale.assign(scale)
        codes, groups = self.spec.partition(codes, self.count, self.rng, FIT_VALUES // (self.count * self.size))
        self._maximise(self._standardise(codes), self.ops.one_hot(groups, self.count), rate=1.0)
        for _ in range(self.spec.em_steps):
            self.em_step(codes, rate=1.0)

    def probabilities(self, z: Tensor) -> Tensor:
        """Return each component's posterior probability."""
        return self.ops.softmax(self._log_joint(z, self.spec.floor))

    def log_density(self, z: Tensor) -> Tensor:
        """Return log p(z) of the distribution that `sample` draws from, which has no floor."""
        return self.ops.logsumexp(self._log_joint(z, JITTER), axis=1)

    def log_joint(self, z: Tensor, variance: Tensor = None) -> Tensor:
        """Return log p(z, component), or its mean over Gaussian noise of this variance in each dimension of z."""
        return self._log_joint(z, self.spec.floor, variance)

    def distances(self, z: Tensor) -> Tensor:
        """Return the squared Mahalanobis distance to each component, per dimension."""
        return self._mahalanobis(z, self._whitening(self.spec.floor)) / self.size

    def centres(self) -> Tensor:
        """Return the components' means."""
        return self.means * self.scale + self.shift

    def sample(self, count: int, seed: Any) -> Tensor:
        """Draw a component for each code, then colour standard noise with its Cholesky factor."""
        import keras

        ops = self.ops
        chosen = keras.random.categorical(ops.expand_dims(self.logits, 0), count, seed=seed)[0]
        noise = keras.random.normal((count, self.size), seed=seed)
        factors = ops.broadcast_to(self._cholesky(), (self.count, self.size, self.size))
        offsets = ops.sum(ops.take(factors, chosen, axis=0) * noise[:, None, :], axis=2)
        return ops.take(self.centres(), chosen, axis=0) + offsets * self.scale

    def em_step(self, z: Tensor, rate: float) -> Tensor:
        """Blend in the statistics of these codes, and return their mean log-density before the step."""
        ops = self.ops
        log_joint = self._log_joint(z, self.spec.floor)
        self._maximise(self._standardise(z), ops.softmax(log_joint), rate)
        return ops.mean(ops.logsumexp(log_joint, axis=1))

    def _standardise(self, z: Tensor) -> Tensor:
        return (self.ops.convert_to_tensor(z, "float32") - self.shift) / self.scale

    def _cholesky(self) -> Tensor:
        ops = self.ops
        eye = ops.eye(self.size)
        diagonal = ops.exp(self.factors * eye) * eye
        return diagonal if self.spec.covariance == "diagonal" else diagonal + self.factors * ops.tri(self.size, k=-1)

    def _covariances(self) -> Tensor:
        factors = self._cholesky()
        return factors @ self._transposed(factors)

    def _whitening(self, floor: float) -> Tensor:
        ops = self.ops
        factors = self._factorise(self._covariances(), floor)
        return ops.solve_triangular(factors, ops.broadcast_to(ops.eye(self.size), factors.shape), lower=True)

    def _mahalanobis(self, z: Tensor, whitening: Tensor) -> Tensor:
        ops = self.ops
        whitened = (self._standardise(z)[None] - self.means[:, None]) @ self._transposed(whitening)
        return ops.transpose(ops.sum(ops.square(whitened), axis=2))

    def _log_joint(self, z: Tensor, floor: float, variance: Tensor = None) -> Tensor:
        ops = self.ops
        whitening = self._whitening(floor)
        squares = self._mahalanobis(z, whitening)
        if variance is not None:
            squares += variance / ops.square(self.scale) @ ops.transpose(ops.sum(ops.square(whitening), axis=1))
        log_volumes = ops.sum(ops.log(self.scale * math.sqrt(2 * math.pi) / self._diagonal(whitening)), axis=1)
        return ops.log_softmax(self.logits) - log_volumes - squares / 2

    def _maximise(self, z: Tensor, responsibilities: Tensor, rate: float) -> None:
        """The M step, on the old parameters with the weight 1 - rate and these rows with the weight rate."""
        ops = self.ops
        old = (1 - rate) * ops.softmax(self.logits) + PSEUDO_COUNT
        new = ops.transpose(responsibilities) * (rate / z.shape[0])
        totals = old + ops.sum(new, axis=1)
        means = (old[:, None] * self.means + new @ z) / totals[:, None]
        # Products of deviations with themselves stay positive in float32; E[zz] - E[z]E[z] does not.
        moved = (self.means - means)[:, None]
        deviations = (z[None] - means[:, None]) * ops.sqrt(new)[:, :, None]
        scatter = (
            old[:, None, None] * (self._covariances() + self._transposed(moved) * moved)
            + self._transposed(deviations) @ deviations
        )
        if self.spec.covariance == "tied":
            covariances = ops.sum(scatter, axis=0, keepdims=True) / ops.sum(totals)
        else:
            covariances = scatter / totals[:, None, None]
        eye = ops.eye(self.size)
        factors = self._factorise(covariances * eye if self.spec.covariance == "diagonal" else covariances, JITTER)
        self.logits.assign(ops.log(totals))
        self.means.assign(means)
        self.factors.assign(factors * (1 - eye) + ops.log(self._diagonal(factors))[:, None] * eye)

    def _factorise(self, covariances: Tensor, floor: float) -> Tensor:
        """Return Cholesky factors. The floor grows for very wide components, whose rounding errors do."""
        ops = self.ops
        widest = ops.stop_gradient(ops.max(covariances, axis=(1, 2), keepdims=True))
        return ops.cholesky(covariances + ops.maximum(floor, JITTER * widest) * ops.eye(covariances.shape[-1]))

    def _transposed(self, matrices: Tensor) -> Tensor:
        return self.ops.swapaxes(matrices, 1, 2)

    def _diagonal(self, matrices: Tensor) -> Tensor:
        return self.ops.sum(matrices * self.ops.eye(matrices.shape[-1]), axis=2)

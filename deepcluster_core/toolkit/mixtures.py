"""A mixture of Gaussians that refines a partition, in NumPy."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from deepcluster_core.toolkit.partitions import indicator, renumber

FLOOR = 0.05  # of the mean variance within the clusters
SETTLED = 1e-3  # the share of the rows' weight that may still move in a last step
HANDFUL, HANDFUL_SHARE = 5, 0.005  # of the rows; a cluster that shrinks below this counts as lost


@dataclass(frozen=True)
class Gaussians:
    """A mean, a weight and a whitening matrix for each cluster. If they share one shape, there is one matrix."""

    means: np.ndarray
    weights: np.ndarray
    whitenings: np.ndarray

    @classmethod
    def refine(
        cls, x: np.ndarray, groups: np.ndarray, steps: int, sharing: float = np.inf, floor: np.ndarray | None = None
    ) -> Self:
        """Run EM from a partition. It stops before a step that would lose one of the clusters.

        Each covariance is pulled towards the pooled one, as if by `sharing` rows for each column. A small share of
        the mean variance within the clusters is added to every variance, and so is the matrix `floor`.
        """
        groups = renumber(groups)
        shares = indicator(groups).toarray().astype(x.dtype)
        first_sizes = shares.sum(axis=0)
        within = np.mean(np.square(x - (shares.T @ x / first_sizes[:, None])[groups]))
        added = np.eye(x.shape[1]) * (FLOOR * within + 1e-8 * x.var(axis=0).mean() + 1e-30)
        added = added if floor is None else added + floor
        least = np.minimum(first_sizes / 2, max(HANDFUL, HANDFUL_SHARE * len(x)))
        best = model = cls._fitted(x, shares, sharing, added)
        for _ in range(steps):
            before, shares = shares, model.posteriors(x)
            if (np.bincount(shares.argmax(axis=1), minlength=len(first_sizes)) < least).any():
                return best
            if np.abs(shares - before).sum() < SETTLED * len(x):
                break
            best, model = model, cls._fitted(x, shares, sharing, added)
        return model

    def log_joint(self, x: np.ndarray) -> np.ndarray:
        """Return the logarithm of each cluster's weight times its density, up to a constant."""
        offsets = np.log(self.weights) + np.log(np.diagonal(self.whitenings, axis1=1, axis2=2)).sum(axis=1)
        if len(self.whitenings) == 1:
            rows, means = x @ self.whitenings[0], self.means @ self.whitenings[0]
            squares = np.square(rows).sum(axis=1)[:, None] - 2 * rows @ means.T + np.square(means).sum(axis=1)
        else:
            whitened = (x - self.means[:, None]) @ self.whitenings
            squares = np.einsum("knd,knd->nk", whitened, whitened)
        return offsets - squares / 2

    def posteriors(self, x: np.ndarray) -> np.ndarray:
        """Return each row's probabilities over the clusters."""
        logs = self.log_joint(x)
        odds = np.exp((logs - logs.max(axis=1, keepdims=True)).clip(-50))
        return odds / odds.sum(axis=1, keepdims=True)

    def log_likelihood(self, x: np.ndarray) -> float:
        """Return the rows' mean, up to a constant."""
        return float(np.logaddexp.reduce(self.log_joint(x), axis=1).mean())

    def assign(self, x: np.ndarray) -> np.ndarray:
        """Return each row's likeliest cluster."""
        return self.log_joint(x).argmax(axis=1)

    @classmethod
    def _fitted(cls, x: np.ndarray, shares: np.ndarray, sharing: float, added: np.ndarray) -> Self:
        sizes = shares.sum(axis=0)
        means = shares.T @ x / sizes[:, None]
        covariances = ((x.T @ x - (means.T * sizes) @ means) / len(x))[None]
        if np.isfinite(sharing):
            scatters = np.array([_scatter(x, own, mean) for own, mean in zip(shares.T, means, strict=True)])
            borrowed = sharing * x.shape[1]
            covariances = (scatters + borrowed * covariances) / (sizes + borrowed)[:, None, None]
        return cls(means, sizes / len(x), np.linalg.cholesky(_symmetric(np.linalg.inv(covariances + added))))


def _scatter(x: np.ndarray, shares: np.ndarray, mean: np.ndarray) -> np.ndarray:
    members = shares > 1e-4
    offsets = x[members] - mean
    return (offsets.T * shares[members]) @ offsets


def _symmetric(matrices: np.ndarray) -> np.ndarray:
    return (matrices + matrices.swapaxes(1, 2)) / 2

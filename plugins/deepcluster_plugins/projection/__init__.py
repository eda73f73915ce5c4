"""Fewer columns, and rows of length 1."""

import math

import numpy as np
from pydantic import Field

from deepcluster_core import Rows, Spec, State, Transform, form_of, hookimpl, sample

FITTED_VALUES = 20_000_000
FEWEST_FITTED_ROWS = 5_000
SPARSE_BELOW = 0.1


class Pca(Transform):
    """Project the rows onto their principal components. Rows that are already as narrow are only flattened."""

    name = "pca"
    reads = frozenset({"sparse"})

    components: int = Field(default=50, ge=1, le=4_096)
    """The number of columns to keep."""

    def fit(self, x: Rows, labels: np.ndarray | None) -> State:
        """Find the components on a sample of the rows."""
        from scipy.sparse import csr_array

        width, state = math.prod(x.shape[1:]), {"shape": np.array(x.shape[1:])}
        if width <= self.components:
            return state
        rows = fitted_rows(x)
        rows = rows if form_of(rows) == "sparse" else rows.reshape(len(rows), -1)
        # The values choose the form and not the file, so that a sparse and a dense copy give one result.
        if (rows != 0).sum() < SPARSE_BELOW * math.prod(rows.shape):
            rows = csr_array(rows, dtype=np.float64)
        else:
            rows = (rows.toarray() if form_of(rows) == "sparse" else rows).astype(np.float64)
        mean = rows.mean(axis=0)
        return state | {"mean": mean, "axes": principal_axes(rows, self.components, mean)}

    def apply(self, x: Rows, state: State) -> np.ndarray:
        """Return each row's place along the components."""
        x = x if form_of(x) == "sparse" else x.reshape(len(x), -1)
        if "axes" in state:
            return x @ state["axes"] - state["mean"] @ state["axes"]
        return x.toarray() if form_of(x) == "sparse" else x

    def restore(self, x: np.ndarray, state: State) -> np.ndarray:
        """Return the nearest rows that the components can make."""
        return (x @ state["axes"].T + state["mean"] if "axes" in state else x).reshape(-1, *state["shape"])


class UnitLength(Transform):
    """Scale each row to length 1, so that only its direction counts."""

    name = "unit_length"

    def fit(self, x: Rows, labels: np.ndarray | None) -> State:
        """There is nothing to learn."""
        return {}

    def apply(self, x: Rows, state: State) -> np.ndarray:
        """Return the scaled rows."""
        return unit_length(x.reshape(len(x), -1)).reshape(x.shape)


def fitted_rows(x: Rows) -> Rows:
    """Return a sample that is enough to find principal components."""
    return sample(x, max(FEWEST_FITTED_ROWS, FITTED_VALUES // math.prod(x.shape[1:])), np.random.default_rng(0))


def unit_length(rows: np.ndarray) -> np.ndarray:
    """Scale flat rows to length 1. A row of zeros stays."""
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-12)


def principal_axes(rows: Rows, count: int, mean: np.ndarray | None = None) -> np.ndarray:
    """Return as columns up to `count` directions along which the rows reach furthest from the mean, or from 0."""
    from sklearn.decomposition import PCA
    from sklearn.utils.extmath import randomized_svd

    count = min(count, *rows.shape)
    if mean is None:
        return randomized_svd(rows, count, random_state=0)[2].T.astype(np.float32)
    if not abs(rows).sum():  # on which ARPACK fails
        return np.eye(rows.shape[1], count, dtype=np.float32)
    solver = "arpack" if form_of(rows) == "sparse" else "auto"
    return (
        PCA(min(count, min(rows.shape) - 1), svd_solver=solver, random_state=0)
        .fit(rows)
        .components_.T.astype(np.float32)
    )


@hookimpl
def deepcluster_components() -> list[type[Spec]]:
    return [Pca, UnitLength]

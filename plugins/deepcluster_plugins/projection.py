"""Fewer columns, and rows of length 1."""

import math

import numpy as np
from pydantic import Field

from deepcluster_core import Rows, State, Tensor, Transform, form_of, sample
from deepcluster_core.toolkit import fitted_rows, principal_axes, unit_length

SPARSE_BELOW = 0.1
LARGE_OFFSET = 1_000  # times the spread


class Pca(Transform):
    """Project the rows onto their principal components. Rows that are already as narrow are only flattened."""

    name = "pca"
    reads = frozenset({"sparse"})

    components: int = Field(default=50, ge=1, le=4_096)
    """The number of columns to keep."""
    whitening: float = Field(default=0.0, ge=0, le=1)
    """Divide each component by its spread to this power, so that the first few do not decide alone."""

    def fit(self, x: Rows, labels: np.ndarray | None) -> State:
        """Find the components on a sample of the rows."""
        from scipy.sparse import csr_array

        width, state = math.prod(x.shape[1:]), {"shape": np.array(x.shape[1:])}
        if width <= self.components:
            return state | _offsets(x)
        rows = fitted_rows(x)
        rows = rows if form_of(rows) == "sparse" else rows.reshape(len(rows), -1)
        # The values choose the form and not the file, so that a sparse and a dense copy give one result.
        if (rows != 0).sum() < SPARSE_BELOW * math.prod(rows.shape):
            rows = csr_array(rows, dtype=np.float64)
        else:
            rows = (rows.toarray() if form_of(rows) == "sparse" else rows).astype(np.float64)
        state |= {"mean": rows.mean(axis=0), "axes": principal_axes(rows, self.components)}
        if self.whitening:
            spreads = (rows @ state["axes"]).std(axis=0)
            state["scales"] = spreads.clip(1e-3 * spreads.max() or 1) ** self.whitening
        return state

    def apply(self, x: Rows, state: State) -> np.ndarray:
        """Return each row's place along the components."""
        x = x if form_of(x) == "sparse" else x.reshape(len(x), -1)
        if "axes" in state:
            return (x @ state["axes"] - state["mean"] @ state["axes"]) / state.get("scales", 1)
        return (x.toarray() if form_of(x) == "sparse" else x) - state.get("offsets", 0)

    def restore(self, x: np.ndarray, state: State) -> np.ndarray:
        """Return the nearest rows that the components can make."""
        flat = (x * state.get("scales", 1)) @ state["axes"].T + state["mean"] if "axes" in state else x
        return (flat + state.get("offsets", 0)).reshape(-1, *state["shape"])

    def as_keras(self, x: Tensor, state: State) -> Tensor:
        """It is a dense layer."""
        from keras import layers

        shift = state.get("mean", state.get("offsets", np.zeros(())))
        x = layers.Rescaling(1.0, (-shift).tolist())(layers.Reshape((-1,))(x))
        if "axes" not in state:
            return x
        dense = layers.Dense(state["axes"].shape[1], use_bias=False, trainable=False)
        projected = dense(x)
        dense.set_weights([state["axes"] / state.get("scales", 1)])
        return projected


def _offsets(x: Rows) -> State:
    """Rows far from 0 are moved there, or their differences would be lost to float32."""
    if form_of(x) == "sparse":
        return {}
    rows = sample(x, 1_000, np.random.default_rng(0)).astype(np.float64)
    rows = rows.reshape(len(rows), -1)
    is_far = np.abs(rows.mean(axis=0)) > LARGE_OFFSET * rows.std(axis=0).max()
    return {"offsets": rows.mean(axis=0) * is_far} if is_far.any() else {}


class UnitLength(Transform):
    """Scale each row to length 1, so that only its direction counts."""

    name = "unit_length"
    reads = frozenset({"sparse"})

    def fit(self, x: Rows, labels: np.ndarray | None) -> State:
        """There is nothing to learn."""
        return {}

    def apply(self, x: Rows, state: State) -> Rows:
        """Return the scaled rows. Sparse ones stay sparse."""
        if form_of(x) == "sparse":
            from sklearn.preprocessing import normalize

            return normalize(x)
        return unit_length(x.reshape(len(x), -1)).reshape(x.shape)

    def as_keras(self, x: Tensor, state: State) -> Tensor:
        """Keras has a layer for it."""
        from keras.layers import UnitNormalization

        return UnitNormalization(list(range(1, len(x.shape))))(x)

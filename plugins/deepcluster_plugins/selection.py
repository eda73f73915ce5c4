"""Keeping the features that discriminate between the classes."""

import math

import numpy as np
from pydantic import Field

from deepcluster_core import State, Transform, chunks


class SelectFeatures(Transform):
    """Keep the features with the highest ANOVA F score on the labelled training rows. The rows become flat."""

    name = "select_features"
    supervised = True

    keep: float = Field(default=0.5, gt=0, le=1)
    """The share of the features to keep."""
    at_least: int = Field(default=32, ge=1)
    """Never keep fewer than this, so that a narrow table stays whole."""

    def fit(self, x: np.ndarray, labels: np.ndarray | None) -> State:
        """Rank the features. The share of a feature's variance that lies between classes ranks them as F does."""
        assert labels is not None
        flat = x.reshape(len(x), -1)
        mean = flat.mean(axis=0, dtype=np.float64)
        sums, total = np.zeros((labels.max() + 1, len(mean))), np.zeros_like(mean)
        for rows in chunks(flat):
            offsets = flat[rows] - mean
            np.add.at(sums, labels[rows], offsets)
            total += np.square(offsets).sum(axis=0)
        between = (np.square(sums) / np.bincount(labels).clip(1)[:, None]).sum(axis=0)
        explained = np.divide(between, total, out=np.full_like(mean, -1), where=flat.max(axis=0) > flat.min(axis=0))
        count = max(self.at_least, math.ceil(self.keep * len(mean)))
        return {"kept": np.sort(np.argsort(-explained, kind="stable")[:count]), "mean": mean.reshape(x.shape[1:])}

    def apply(self, x: np.ndarray, state: State) -> np.ndarray:
        """Return the kept features, in their original order."""
        return x.reshape(len(x), -1)[:, state["kept"]]

    def restore(self, x: np.ndarray, state: State) -> np.ndarray:
        """Fill in the dropped features with their means."""
        whole = np.tile(state["mean"].ravel(), (len(x), 1))
        whole[:, state["kept"]] = x
        return whole.reshape(-1, *state["mean"].shape)

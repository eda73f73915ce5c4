"""Labelled sets in $DCLUSTER_DATA, and the score of a clustering on them."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics.cluster import contingency_matrix

from deepcluster_core.toolkit import best_match

DATA = Path(os.environ.get("DCLUSTER_DATA", "."))


def pendigits() -> tuple[np.ndarray, np.ndarray]:
    """Return all 10,992 rows."""
    rows = np.vstack([np.loadtxt(DATA / f"pendigits/pendigits.{part}", delimiter=",") for part in ("tra", "tes")])
    return rows[:, :-1], rows[:, -1]


def accuracy(labels: np.ndarray, assigned: Any) -> float:
    """Return the share that is right under the best match."""
    counts = contingency_matrix(labels, assigned)
    return float(counts[best_match(counts)].sum() / counts.sum())

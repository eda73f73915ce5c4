"""Each row's nearest rows, in memory that grows with their number."""

import math
from typing import Any

import faiss
import numpy as np

EXACT_ROWS = 10_000
PROBED_CELLS = 12


def nearest(points: np.ndarray, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return the squared distances and the indices of each point's nearest others, the nearest first.

    Past `EXACT_ROWS` points, only the nearby cells of a k-means partition are searched.
    """
    points = points.reshape(len(points), -1)
    points = np.ascontiguousarray(points - points.mean(axis=0, dtype=np.float64).astype(np.float32), np.float32)
    (rows, size), count = points.shape, min(count, len(points) - 1)
    index: Any = faiss.IndexFlatL2(size)
    if rows > EXACT_ROWS:
        index = faiss.IndexIVFFlat(index, size, 2 * math.isqrt(rows))
        index.nprobe, index.cp.seed, index.cp.max_points_per_centroid = PROBED_CELLS, int(rng.integers(2**31)), 50
        index.train(points)
    index.add(points)
    distances, indices = index.search(points, count + 1)
    if (short := np.flatnonzero(indices[:, -1] < 0)).size:  # outliers whose cells hold too few points
        distances[short], indices[short] = faiss.knn(points[short], points, count + 1)
    # A point that has copies need not come first in its own list, or be in it at all.
    others = np.argsort(indices == np.arange(rows)[:, None], axis=1, kind="stable")[:, :count]
    return np.take_along_axis(distances, others, axis=1).clip(0), np.take_along_axis(indices, others, axis=1)

"""Each row's nearest rows, in memory that grows with their number."""

import math
import os
import sys
from typing import Any

import faiss
import numpy as np

from deepcluster_core import chunks, sample

EXACT_ROWS = 10_000
SAMPLED_ROWS = 100_000
ROWS_PER_CELL = 50  # of the sample, for placing the cells
PROBED_CELLS = 12

if sys.platform == "darwin":  # faiss and scikit-learn each bring an OpenMP runtime, and threads in both crash
    os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "True")
    faiss.omp_set_num_threads(1)


def nearest(points: np.ndarray, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return the squared distances and the indices of each point's nearest others, the nearest first.

    Past `EXACT_ROWS` points, only the nearby cells of a k-means partition are searched.
    """
    points = points.reshape(len(points), -1)
    (rows, size), count = points.shape, min(count, len(points) - 1)
    centre = points.mean(axis=0, dtype=np.float64).astype(np.float32)

    def centred(some: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(some - centre, np.float32)

    index: Any = faiss.IndexFlatL2(size)
    if rows > EXACT_ROWS:
        index = faiss.IndexIVFFlat(index, size, 2 * math.isqrt(rows))
        index.nprobe, index.cp.seed, index.cp.max_points_per_centroid = (
            PROBED_CELLS,
            int(rng.integers(2**31)),
            ROWS_PER_CELL,
        )
        index.train(centred(sample(points, max(SAMPLED_ROWS, ROWS_PER_CELL * index.nlist), rng)))
    for part in chunks(points):
        index.add(centred(points[part]))
    distances, indices = np.empty((rows, count), np.float32), np.empty((rows, count), np.int32)
    for part in chunks(points):
        apart, found = index.search(queries := centred(points[part]), count + 1)
        if (short := found[:, -1] < 0).any():  # outliers whose cells hold too few points
            everywhere = faiss.SearchParametersIVF()
            everywhere.nprobe = index.nlist
            apart[short], found[short] = index.search(queries[short], count + 1, params=everywhere)
        # A point that has copies need not come first in its own list, or be in it at all.
        others = np.argsort(found == np.array(range(rows)[part])[:, None], axis=1, kind="stable")[:, :count]
        distances[part], indices[part] = (np.take_along_axis(one, others, axis=1) for one in (apart.clip(0), found))
    return distances, indices

"""The neighbour graph: each row's nearest rows, in memory that grows with their number."""

import math
import os
import sys
from typing import Any

import numpy as np

from deepcluster_core.data.rows import chunks, sample

EXACT_ROWS = 10_000
SAMPLED_ROWS = 100_000
ROWS_PER_CELL = 50  # of the sample, for placing the cells
PROBED_CELLS = 12

Links = Any
"""A SciPy CSR array with a row and a column for each row of the data."""


def nearest(points: np.ndarray, count: int, rng: np.random.Generator | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Return the squared distances and the indices of each point's nearest others, the nearest first.

    With `rng` the search is quick: in float32, and approximate past 10,000 points. Without, it is exact.
    """
    points = points.reshape(len(points), -1)
    count = min(count, len(points) - 1)
    return _exactly(points, count) if rng is None else _quickly(points, count, rng)


def link_matrix(near: np.ndarray, weights: np.ndarray | None = None) -> Links:
    """Return the graph as a sparse matrix, with a link from each row to its neighbours. Weights default to 1."""
    from scipy.sparse import csr_array

    rows, count = near.shape
    values = np.ones(near.size, np.float32) if weights is None else weights.ravel()
    starts = np.repeat(np.arange(rows), count)
    return csr_array((values, (starts, near.ravel())), shape=(rows, rows))


def draw_neighbour(near: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return one of each row's neighbours, at random."""
    rows, count = near.shape
    return near[np.arange(rows), rng.integers(count, size=rows)]


def _exactly(points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    from sklearn.neighbors import NearestNeighbors

    distances, indices = NearestNeighbors(n_neighbors=count).fit(points).kneighbors()
    return np.square(distances), indices


def _quickly(points: np.ndarray, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    centre = points.mean(axis=0, dtype=np.float64).astype(np.float32)
    index = _index(points, centre, rng)
    distances = np.empty((len(points), count), np.float32)
    indices = np.empty((len(points), count), np.int32)
    for part in chunks(points):
        apart, found = _search(index, _centred(points[part], centre), count + 1)
        # A point that has copies need not come first in its own list, or be in it at all.
        is_itself = found == np.array(range(len(points))[part])[:, None]
        others = np.argsort(is_itself, axis=1, kind="stable")[:, :count]
        distances[part] = np.take_along_axis(apart.clip(0), others, axis=1)
        indices[part] = np.take_along_axis(found, others, axis=1)
    return distances, indices


def _index(points: np.ndarray, centre: np.ndarray, rng: np.random.Generator) -> Any:
    """Past `EXACT_ROWS` points, only the nearby cells of a k-means partition are searched."""
    import faiss

    if sys.platform == "darwin":  # faiss and scikit-learn each bring an OpenMP runtime, and threads in both crash
        os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "True")
        faiss.omp_set_num_threads(1)
    rows, size = points.shape
    index: Any = faiss.IndexFlatL2(size)
    if rows > EXACT_ROWS:
        index = faiss.IndexIVFFlat(index, size, 2 * math.isqrt(rows))
        index.nprobe = PROBED_CELLS
        index.cp.seed = int(rng.integers(2**31))
        index.cp.max_points_per_centroid = ROWS_PER_CELL
        some = sample(points, max(SAMPLED_ROWS, ROWS_PER_CELL * index.nlist), rng)
        index.train(_centred(some, centre))
    for part in chunks(points):
        index.add(_centred(points[part], centre))
    return index


def _search(index: Any, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    import faiss

    apart, found = index.search(queries, count)
    short = found[:, -1] < 0  # outliers, whose cells hold too few points
    if short.any():
        everywhere = faiss.SearchParametersIVF()
        everywhere.nprobe = index.nlist
        apart[short], found[short] = index.search(queries[short], count, params=everywhere)
    return apart, found


def _centred(points: np.ndarray, centre: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(points - centre, np.float32)

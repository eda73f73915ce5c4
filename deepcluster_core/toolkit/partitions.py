"""Partitions: arrays with each row's group. Groups are numbered from 0 without gaps."""

import functools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np


def by_kmeans(codes: np.ndarray, clusters: int, tries: int, rng: np.random.Generator, steps: int = 300) -> np.ndarray:
    """Return the k-means partition with the lowest inertia among `tries` starts."""
    from sklearn.cluster import KMeans

    with _thread_pools().limit(limits=1):  # threads add up in any order, and one seed must give one result
        kmeans = KMeans(clusters, n_init=tries, max_iter=steps, random_state=rng.integers(2**31))
        return renumber(kmeans.fit_predict(codes))


def by_ward(codes: np.ndarray, clusters: int) -> np.ndarray:
    """Return the partition of Ward's method. Its memory grows with the square of the rows."""
    from sklearn.cluster import AgglomerativeClustering

    return AgglomerativeClustering(min(clusters, len(codes))).fit_predict(codes)


def renumber(groups: np.ndarray) -> np.ndarray:
    """Close the gaps in the groups' numbers."""
    return np.unique(groups, return_inverse=True)[1]


def indicator(groups: np.ndarray, count: int | None = None) -> Any:
    """Return a sparse matrix with a 1 in each row, in the column of its group. `count` allows for empty last groups."""
    from scipy.sparse import csr_array

    rows = len(groups)
    shape = None if count is None else (rows, count)
    return csr_array((np.ones(rows, np.float32), (np.arange(rows), groups)), shape=shape)


def means_of(codes: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return each group's mean."""
    return indicator(groups).T @ codes / np.bincount(groups)[:, None]


def side_by_side[T](function: Callable[..., T], tasks: Sequence[tuple[Any, ...]]) -> list[T]:
    """Call a function with each tuple, a thread to a core. On small data that beats the libraries' threads."""
    import sklearn.cluster  # noqa: F401  (its thread pool has to be loaded to be limited)
    from joblib import cpu_count

    threads = min(cpu_count(), int(os.environ.get("OMP_NUM_THREADS", "4").partition(",")[0]))
    with _thread_pools().limit(limits=1), ThreadPoolExecutor(threads) as pool:
        return list(pool.map(lambda task: function(*task), tasks))


@functools.cache
def _thread_pools() -> Any:
    """Finding the libraries takes longer than a small k-means."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()

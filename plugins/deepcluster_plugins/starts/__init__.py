"""What priors share: the partition of the codes from which they start."""

import math
from typing import Literal

import numpy as np
from pydantic import Field

from deepcluster_core import Prior, RunError, chunks

MAX_ROWS = 20_000


class StartedPrior(Prior):
    """A prior that a stage's 'init' fits to a partition."""

    starts_empty = True

    start: Literal["graph", "kmeans"] = "graph"
    """'graph' merges many small groups along the neighbour graph. 'kmeans' is the usual start, and often a bad one."""
    tries: int = Field(default=12, ge=1, le=100)
    """Starts to choose among: by the lowest graph cut, or for 'kmeans' the lowest inertia."""

    def partition(
        self, codes: np.ndarray, clusters: int, rng: np.random.Generator, rows: int = MAX_ROWS
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return a sample of the codes, and the group of each."""
        from deepcluster_plugins.starts.partitions import by_graph, by_kmeans

        shift, scale = centre_and_spread(codes)
        sample = codes[rng.permutation(len(codes))[: min(rows, MAX_ROWS)]]
        method = by_graph if self.start == "graph" else by_kmeans
        return sample, method((sample - shift) / scale, clusters, self.tries, rng)


def centre_and_spread(codes: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the codes' mean, and one standard deviation for all their dimensions."""
    shift = codes.mean(axis=0, dtype=np.float64)
    scale = math.sqrt(sum(np.square(codes[rows] - shift).sum() for rows in chunks(codes)) / codes.size)
    if not 0 < scale < math.inf:
        raise RunError("The encoder collapsed: it gives every row the same code, so nothing can be fitted to them.")
    return shift, scale

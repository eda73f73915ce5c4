"""How strange a row is, compared with the training rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from deepcluster_core.data.rows import chunks, sample
from deepcluster_core.data.spilling import collected
from deepcluster_core.toolkit.geometry import squared_distances
from deepcluster_core.toolkit.partitions import means_of, renumber

SAMPLED_VALUES = 5_000_000
FEWEST_ROWS, MOST_ROWS = 2_000, 20_000
QUANTILES = 1_000


@dataclass(frozen=True)
class OutlierScale:
    """Ranks a code's distance to the nearest cluster's centre among those of the training rows."""

    centres: np.ndarray
    quantiles: np.ndarray

    @classmethod
    def fit(cls, codes: np.ndarray, assigned: np.ndarray, training: np.ndarray | None = None) -> Self:
        """Measure a sample of the rows, or of those at which `training` is true."""
        count = min(MOST_ROWS, max(FEWEST_ROWS, SAMPLED_VALUES // codes.shape[1]))
        every = np.arange(len(codes)) if training is None else np.flatnonzero(training)
        rows = sample(every, count, np.random.default_rng(0))
        some = codes[rows].astype(np.float64)
        centres = means_of(some, renumber(assigned[rows]))
        levels = np.linspace(0, 1, QUANTILES)
        return cls(centres, np.quantile(_distances(some, centres), levels))

    def scores(self, codes: np.ndarray) -> np.ndarray:
        """Return the share of the training rows that lie nearer to a centre than each of these."""
        ranks = (np.searchsorted(self.quantiles, _distances(codes[rows], self.centres)) for rows in chunks(codes))
        return collected((rank.astype(np.float32) / len(self.quantiles) for rank in ranks), len(codes))


def _distances(codes: np.ndarray, centres: np.ndarray) -> np.ndarray:
    middle = centres.mean(axis=0)  # a large offset would cost precision
    closest = squared_distances(codes - middle, centres - middle).argmin(axis=1)
    return np.square(codes - centres[closest]).sum(axis=1)

"""How strange a row is, compared with the training rows.

There are two measures: the preprocessed row's distance to its cluster's mean, and the raw row's oddness, which
preprocessing may hide. Each is put on the scale of the training rows. The larger is then ranked among theirs.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from deepcluster_core.data.rows import chunks, sample
from deepcluster_core.data.spilling import collected
from deepcluster_core.toolkit.geometry import squared_distances
from deepcluster_core.toolkit.partitions import indicator

SAMPLED_VALUES = 5_000_000
FEWEST_ROWS, MOST_ROWS = 2_000, 20_000
QUANTILES = 1_000
STRANGE = 0.99
"""The score from which a row counts as an outlier."""
HANDFUL = 5  # rows, which may be a cluster of outliers
USUAL, HIGH = 0.5, 0.98  # the quantiles of a measure that become 0 and 1
FAR = 3.0  # on that scale: an outlier, however many training rows are as strange
WORST = 1e9
LEAST_ODD = 0.2  # rows that are all alike do not make the slightest difference strange


@dataclass(frozen=True)
class OutlierScale:
    """What the training rows were like."""

    centres: np.ndarray
    """For each of the model's components."""
    usual: np.ndarray
    spreads: np.ndarray
    quantiles: np.ndarray
    usual_size: np.ndarray
    """Of a raw row, for its oddness."""

    @classmethod
    def fit(
        cls,
        x: np.ndarray,
        oddness: np.ndarray,
        assigned: np.ndarray,
        count: int,
        training: np.ndarray | None,
        usual_size: float,
    ) -> Self:
        """Measure a sample of the rows, or of those at which `training` is true. `count` is that of the components."""
        wanted = min(MOST_ROWS, max(FEWEST_ROWS, SAMPLED_VALUES // x[0].size))
        every = np.arange(len(x)) if training is None else np.flatnonzero(training)
        rows = sample(every, wanted, np.random.default_rng(0))
        some, groups = x[rows].reshape(len(rows), -1).astype(np.float64), assigned[rows]
        sizes = np.bincount(groups, minlength=count)
        centres = indicator(groups, count).T @ some / sizes.clip(1)[:, None]
        large = np.flatnonzero(sizes >= min(HANDFUL, int(sizes.max())))
        centred = centres - some.mean(axis=0)
        stands_for = large[squared_distances(centred, centred[large]).argmin(axis=1)]
        centres, sizes = centres[stands_for], sizes[stands_for].clip(2)

        # A training row has drawn its centre towards itself, which a new row has not.
        distances = np.linalg.norm(some - centres[groups], axis=1) * (sizes / (sizes - 1))[groups]
        measures = np.column_stack([distances, oddness[rows].clip(max=WORST)])
        filled = measures[measures[:, 1] < WORST]
        usual, high = np.quantile(filled if len(filled) else measures, [USUAL, HIGH], axis=0)
        spreads = np.maximum(high - usual, [0.05 * usual[0] + 1e-9, LEAST_ODD])
        strangeness = _larger((measures - usual) / spreads)
        return cls(
            centres, usual, spreads, np.quantile(strangeness, np.linspace(0, 1, QUANTILES)), np.array(usual_size)
        )

    def strangeness(self, x: np.ndarray, oddness: np.ndarray, assigned: np.ndarray) -> np.ndarray:
        """Return a figure that is about 0 for a usual row and 1 for a rare one, and has no upper bound."""

        def of(rows: slice) -> np.ndarray:
            offsets = x[rows].reshape(len(x[rows]), -1) - self.centres[assigned[rows]]
            measures = np.column_stack([np.linalg.norm(offsets, axis=1), oddness[rows].clip(max=WORST)])
            return _larger((measures - self.usual) / self.spreads)

        return collected(map(of, chunks(x)), len(x))

    def scores(self, strangeness: np.ndarray) -> np.ndarray:
        """Return the share of the training rows that are less strange than each of these."""
        ranks = np.searchsorted(self.quantiles, strangeness) / len(self.quantiles)
        return np.where(strangeness > FAR, ranks.clip((1 + STRANGE) / 2), ranks).astype(np.float32)


def _larger(measures: np.ndarray) -> np.ndarray:
    """Oddness counts only where it is rare."""
    return np.where(measures[:, 1] > 1, measures.max(axis=1), measures[:, 0])


def doubted(probabilities: np.ndarray, strangeness: np.ndarray) -> np.ndarray:
    """Move the probabilities of rows that are unlike all others towards even ones. The likeliest cluster stays."""
    trust = (1 / (1 + (strangeness.clip(0, 10 * FAR) / FAR) ** 4)).clip(0.01)[:, None]
    return trust * probabilities + (1 - trust) / probabilities.shape[1]

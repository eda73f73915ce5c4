"""The rows that stand for a cluster."""

import numpy as np

from deepcluster_core.data.images import is_grey_or_rgb
from deepcluster_core.data.kinds import kind_of_rows
from deepcluster_core.data.rows import form_of, sample
from deepcluster_core.interfaces.evaluator import Outcome

RANKED_ROWS, RANKED_VALUES = 20_000, 20_000_000


def ranked_members(outcome: Outcome, group: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a group's rows from the nearest to its middle, and from the least sure. Of a large one, a sample."""
    rows = np.flatnonzero(outcome.assigned == group)
    rows = sample(rows, min(RANKED_ROWS, RANKED_VALUES // outcome.codes.shape[1]), np.random.default_rng(0))
    distances = np.square(outcome.codes[rows] - outcome.codes[rows].mean(axis=0)).sum(axis=1)
    return rows[np.argsort(distances)], rows[np.lexsort((-distances, outcome.probabilities[rows, group]))]


def pictures_of(outcome: Outcome) -> np.ndarray | None:
    """Return the rows if they are images, in their own units. Those of a table of pixels are preprocessed."""
    assert outcome.dataset is not None
    x = outcome.x if form_of(outcome.dataset.x) == "table" else outcome.dataset.x
    if form_of(x) != "array" or not is_grey_or_rgb(x.shape[1:]):
        return None
    return x if (outcome.dataset.kind or kind_of_rows(x)) in {"images", "photos"} else None


def as_pixels(x: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return some of the images as uint8, with the black and the white of them all."""
    some = x[:: len(x) // 100 + 1]
    if x.dtype == np.uint8 and some.max() > 127:
        return x[rows]
    low, high = float(some.min()), float(some.max())
    return (255 * ((x[rows] * 1.0 - low) / (high - low or 1)).clip(0, 1)).astype(np.uint8)

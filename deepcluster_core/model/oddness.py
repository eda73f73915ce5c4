"""What preprocessing would hide of a raw row: a wild cell, an empty row, or a size unlike the others'."""

import logging

import numpy as np

from deepcluster_core.data.kinds import WIDE
from deepcluster_core.data.preprocessing import Preprocessing
from deepcluster_core.data.rows import Rows, chunks, form_of, sample
from deepcluster_core.data.spilling import collected
from deepcluster_core.errors import first_few
from deepcluster_core.model.outliers import STRANGE

log = logging.getLogger("deepcluster")

PEEKED_ROWS = 2_000
FEWEST_JUDGED = 20  # new rows; among fewer, nothing about them as a whole is a surprise
MANY_STRANGE, FEWEST_STRANGE = 0.05, 4


def usual_size(x: Rows) -> float:
    """Return the median length of numeric rows, or 0 for a table."""
    return 0.0 if form_of(x) == "table" else float(np.median(_sizes(sample(x, PEEKED_ROWS // 4, _rng()))))


def oddness(x: Rows, preprocessing: Preprocessing, usual: float) -> np.ndarray:
    """Return a figure for each raw row: 0 for a usual one, and infinity for an empty one."""
    if form_of(x) == "table":
        transform, state = preprocessing.steps[0]
        parts = (transform.oddness(x[rows], state) for rows in chunks(x, as_they_are=True))
    else:
        parts = (_size_oddness(x[rows], usual) for rows in chunks(x, as_they_are=form_of(x) == "sparse"))
    return collected(parts, x.shape[0])


def warn_of_empty_rows(oddness: np.ndarray) -> None:
    """They get a cluster like any other row, and nobody should trust it."""
    empty = np.flatnonzero(np.isinf(oddness))
    if len(empty):
        log.warning(
            f"{len(empty):,} row(s) have no value to go by. Their clusters are guesses, and their outlier is 1."
        )


def warn_of_change(x: Rows, preprocessing: Preprocessing, outlier: np.ndarray) -> None:
    """Speak up if many new rows are strange, or if a table's columns have drifted."""
    if len(outlier) < FEWEST_JUDGED:
        return
    drifted = []
    if form_of(x) == "table":
        transform, state = preprocessing.steps[0]
        drifted = transform.drifted(sample(x, PEEKED_ROWS, _rng()), state)
    columns = first_few([f"'{name}'" for name in drifted], 8)
    strange = int(np.sum(outlier >= STRANGE))
    if strange >= max(FEWEST_STRANGE, MANY_STRANGE * len(outlier)):
        where = f" They differ in {columns}." if drifted else ""
        log.warning(f"{strange:,} of the {len(outlier):,} rows are outliers, where 1 in 100 is usual.{where}")
    elif drifted:
        log.warning(f"The data has drifted from the training rows in {columns}. The clusters may no longer suit it.")


def _size_oddness(x: Rows, usual: float) -> np.ndarray:
    """A narrow row may well lie at 0. A wide one that does is blank."""
    ratios = _sizes(x) / (usual or 1)
    if np.prod(x.shape[1:]) < WIDE or not usual:
        return np.zeros(len(ratios))
    with np.errstate(divide="ignore"):
        return np.abs(np.log(ratios))


def _sizes(x: Rows) -> np.ndarray:
    if form_of(x) == "sparse":
        return np.sqrt(x.astype(np.float64).power(2).sum(axis=1))
    return np.linalg.norm(x.reshape(len(x), -1).astype(np.float64), axis=1)


def _rng() -> np.random.Generator:
    return np.random.default_rng(0)

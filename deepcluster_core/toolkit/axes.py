"""Principal axes."""

import math

import numpy as np

from deepcluster_core.data.rows import Rows, form_of, sample

FITTED_VALUES = 20_000_000
FEWEST_FITTED_ROWS = 5_000


def fitted_rows(x: Rows) -> Rows:
    """Return a sample that is enough to find principal axes or scales, and is the same each time."""
    count = max(FEWEST_FITTED_ROWS, FITTED_VALUES // math.prod(x.shape[1:]))
    return sample(x, count, np.random.default_rng(0))


def principal_axes(rows: Rows, count: int, centred: bool = True) -> np.ndarray:
    """Return as columns up to `count` directions along which flat rows reach furthest from their mean.

    Unless `centred`, they are measured from 0, as in a truncated SVD.
    """
    from sklearn.decomposition import PCA
    from sklearn.utils.extmath import randomized_svd

    count = min(count, *rows.shape)
    if not centred:
        _, _, axes = randomized_svd(rows, count, random_state=0)
        return axes.T.astype(np.float32)
    if not abs(rows).sum():  # on which ARPACK fails
        return np.eye(rows.shape[1], count, dtype=np.float32)
    solver = "arpack" if form_of(rows) == "sparse" else "auto"
    pca = PCA(min(count, min(rows.shape) - 1), svd_solver=solver, random_state=0).fit(rows)
    return pca.components_.T.astype(np.float32)

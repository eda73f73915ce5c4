import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from deepcluster_core.toolkit import Gaussians, step_blurs, vote_of

X, Y = make_blobs([60, 40, 20], 3, center_box=(-7, 7), random_state=0)


@pytest.mark.parametrize("sharing", [0.0, 2.0, np.inf])
def test_the_gaussians_of_a_partition_equal_plain_loops(sharing):
    members = [X[group == Y] for group in range(3)]
    scatters = [len(rows) * np.cov(rows.T, bias=True) for rows in members]
    pooled = sum(scatters) / len(X)
    densities = []
    for rows, scatter in zip(members, scatters, strict=True):
        covariance = pooled if np.isinf(sharing) else (scatter + 3 * sharing * pooled) / (len(rows) + 3 * sharing)
        floor = 0.05 * np.trace(pooled) / 3 * np.eye(3)
        densities.append(len(rows) * multivariate_normal(rows.mean(axis=0), covariance + floor).pdf(X))
    expected = (densities / np.sum(densities, axis=0)).T
    np.testing.assert_allclose(Gaussians.refine(X, Y, 0, sharing).posteriors(X), expected, atol=1e-5)


def test_em_repairs_a_spoilt_partition_and_loses_no_cluster():
    spoilt = np.where(np.arange(len(Y)) % 4, Y, (Y + 1) % 3)
    assert adjusted_rand_score(Y, Gaussians.refine(X, spoilt, 30).assign(X)) > 0.8 > adjusted_rand_score(Y, spoilt)
    one_blob = np.random.default_rng(0).normal(size=(300, 1))
    halves = (one_blob[:, 0] > 1).astype(int)
    assert len(set(Gaussians.refine(one_blob, halves, 500, floor=np.eye(1) / 2).assign(one_blob))) == 2


def test_a_vote_outweighs_each_members_own_errors():
    rng = np.random.default_rng(0)
    members = [
        rng.permutation(3)[np.where(rng.random(len(Y)) < 0.25, rng.integers(3, size=len(Y)), Y)] for _ in range(15)
    ]
    assert adjusted_rand_score(Y, vote_of(members, 3, rng)) == 1


def test_only_flags_and_short_scales_are_blurred():
    rows = np.arange(100.0)
    np.testing.assert_allclose(step_blurs(np.column_stack([rows % 2, 3 * (rows % 5), rows])), [0.5, 1.5, 0])

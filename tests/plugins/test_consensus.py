from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score

from deepcluster_plugins.adaptive import Adaptive, Consensus
from helpers import array, context, tensor

NEAR_AND_FAR = make_blobs(180, centers=[[0, 0], [9, 0], [0, 9], [300, 300], [315, 300], [300, 315]], random_state=0)
CASES = {
    "near and far": NEAR_AND_FAR,
    "100 to 1": make_blobs([1_000, 10], centers=[[0, 0, 0], [9, 0, 0]], random_state=0),
    "50 to 5 to 1": make_blobs([1_000, 100, 20], n_features=8, random_state=1),
    "moons": make_moons((800, 200), noise=0.05, random_state=0),
    "rings": make_circles(600, noise=0.04, factor=0.5, random_state=0),
    "tight inside loose": make_blobs(400, centers=np.zeros((2, 8)), cluster_std=[0.5, 3], random_state=0),
    "a price that never varies": (np.repeat([50.0, 200, 350, 999], 20)[:, None], np.arange(80) // 20),
}


def fitted(x, clusters, spec=None, seed=0, uses_keras=False):
    built = replace(context(x.shape[1], clusters, uses_keras=uses_keras), rng=np.random.default_rng(seed))
    layer = (spec or Consensus()).build(built)
    layer.fit(x.astype("f4"))
    return layer


def score(x, y, spec=None, seed=0):
    return adjusted_rand_score(y, fitted(x, len(set(y)), spec, seed).probabilities(x.astype("f4")).argmax(axis=1))


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("case", CASES)
def test_it_finds_clusters_of_any_size_and_shape(case, seed):
    assert score(*CASES[case], seed=seed) > 0.9


def test_the_adaptive_prior_keeps_near_clusters_beside_far_ones():
    assert score(*NEAR_AND_FAR, Adaptive()) == 1


def test_a_flag_that_only_leans_towards_the_groups_does_not_become_them():
    rng, group = np.random.default_rng(0), np.arange(600) % 2
    flag = np.where(rng.random(600) < 0.85, group, 1 - group)
    x = np.column_stack([(1.5 * group[:, None] + rng.normal(size=(600, 4))) / 1.25, 0.7 * flag])
    assert score(x, group) >= adjusted_rand_score(group, KMeans(2, random_state=0).fit_predict(x)) - 0.01
    assert score(x, group) > adjusted_rand_score(group, flag) + 0.2


@pytest.mark.usefixtures("exact_products")
@pytest.mark.parametrize("uses_keras", [False, True])
@pytest.mark.parametrize("case", ["moons", "tight inside loose"])
def test_the_probabilities_equal_plain_loops_with_or_without_keras(case, uses_keras):
    layer, x = fitted(CASES[case][0], 2, uses_keras=uses_keras), CASES[case][0][:20].astype("f4")
    shift, projection, anchors, whitenings, points, log_weights = (one.astype(float) for one in layer.get_weights())
    expected = []
    for row in (x - shift) @ projection:
        joint = [
            log_weights[k, 0] - np.square((row - anchors[k]) @ whitenings[k] - points[k].T).sum(axis=1) / 2
            for k in (0, 1)
        ]
        expected.append(softmax(joint).sum(axis=1))
    np.testing.assert_allclose(array(layer.probabilities(tensor(x) if uses_keras else x)), expected, atol=1e-3)

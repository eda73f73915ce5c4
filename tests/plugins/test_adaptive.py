import numpy as np
import pytest
from scipy.special import softmax
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

from deepcluster_plugins.adaptive import Adaptive
from helpers import array, context, tensor

pytestmark = pytest.mark.usefixtures("exact_products")

MOONS, HALF = make_moons(800, noise=0.05, random_state=0)


def fitted(x, clusters, uses_keras=False, **options):
    layer = Adaptive(**options).build(context(x.shape[1], clusters, uses_keras=uses_keras))
    layer.fit(x.astype("f4"))
    return layer


def test_on_gaussians_it_is_scikit_learns_tied_mixture():
    x = make_blobs([400, 200, 100], centers=[[0, 0], [4, 0], [0, 5]], random_state=0)[0] @ [[1, 0.3], [0, 1]] + 100
    ours = fitted(x, 3).probabilities(x.astype("f4"))
    floor = 0.03 * x.var(axis=0).mean()
    theirs = GaussianMixture(3, covariance_type="tied", reg_covar=floor, random_state=0).fit(x).predict_proba(x)
    order = (theirs.T @ ours).argmax(axis=1)
    np.testing.assert_allclose(ours[:, order], theirs, atol=0.02)


@pytest.mark.parametrize(("shapes", "follows"), [(0.15, True), (0, False)])
def test_it_follows_the_graph_where_gaussians_cut_through_the_rows(shapes, follows):
    new, half = make_moons(300, noise=0.05, random_state=1)
    assigned = fitted(MOONS, 2, shapes=shapes).probabilities(new.astype("f4")).argmax(axis=1)
    assert (adjusted_rand_score(half, assigned) > 0.98) == follows


def test_a_category_is_not_taken_for_a_shape():
    rng = np.random.default_rng(0)
    group, flag = np.arange(600) % 2, rng.integers(2, size=600)
    x = np.column_stack([3.5 * group + rng.normal(size=600), 1.2 * flag])
    assigned = fitted(x, 2).probabilities(x.astype("f4")).argmax(axis=1)
    assert adjusted_rand_score(group, assigned) > 0.75


@pytest.mark.parametrize("uses_keras", [False, True])
def test_the_probabilities_equal_plain_loops_with_or_without_keras(uses_keras):
    layer, x = fitted(MOONS, 2, uses_keras), MOONS[:20].astype("f4")
    shift, whitening, points, log_weights = (weight.astype(float) for weight in layer.get_weights())
    expected = []
    for row in (x - shift) @ whitening:
        joint = log_weights - np.square(row - points).sum(axis=2) / 2
        expected.append(softmax(joint).sum(axis=1))
    np.testing.assert_allclose(array(layer.probabilities(tensor(x) if uses_keras else x)), expected, atol=1e-3)

import keras
import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.datasets import make_blobs
from sklearn.mixture import GaussianMixture

from deepcluster_plugins.gmm import Gmm
from helpers import array, context

pytestmark = pytest.mark.usefixtures("exact_products")

Z = (make_blobs(300, 3, centers=3, cluster_std=3, random_state=0)[0] @ np.triu(np.ones((3, 3))) + 50).astype("f4")
FORMS = pytest.mark.parametrize("form", ["full", "diagonal", "tied"])


def fitted(form, z=Z, **options):
    mixture = Gmm(covariance=form, start="kmeans", **options).build(context(z.shape[1]))
    mixture.fit(z)
    return mixture


def parameters(mixture):
    """The weights, means and covariances in the codes' units, and the floor in the same."""
    variance = float(mixture.scale.numpy()) ** 2
    covariances = np.broadcast_to(array(mixture._covariances()), (3, 3, 3)) * variance
    weights = np.exp(mixture.logits.numpy().astype(float))
    return weights / weights.sum(), array(mixture.centres()), covariances, mixture.spec.floor * variance * np.eye(3)


@FORMS
def test_the_density_and_the_posterior_are_scipys(form):
    mixture = fitted(form)
    *components, floor = parameters(mixture)
    bare, joint = (
        np.array([w * multivariate_normal(m, c + added).pdf(Z) for w, m, c in zip(*components, strict=True)]).T
        for added in (0, floor)
    )
    np.testing.assert_allclose(array(mixture.log_density(Z)), np.log(bare.sum(axis=1)), rtol=1e-3)
    np.testing.assert_allclose(array(mixture.probabilities(Z)), joint / joint.sum(axis=1)[:, None], atol=1e-4)


@FORMS
def test_a_full_em_step_is_scikit_learns(form):
    mixture = fitted(form)
    weights, means, covariances, floor = parameters(mixture)
    shaped = {"full": lambda m: m, "diagonal": lambda m: m.diagonal(axis1=1, axis2=2), "tied": lambda m: m[0]}[form]
    start = {
        "weights_init": weights,
        "means_init": means,
        "precisions_init": shaped(np.linalg.inv(covariances + floor)),
    }
    with pytest.warns(match="did not converge"):
        theirs = GaussianMixture(3, covariance_type=form[:4], max_iter=1, reg_covar=0, **start).fit(Z.astype(float))
    mixture.em_step(Z, rate=1.0)
    weights, means, covariances, _ = parameters(mixture)
    np.testing.assert_allclose(weights, theirs.weights_, atol=1e-5)
    np.testing.assert_allclose(means, theirs.means_, atol=1e-3)
    np.testing.assert_allclose(shaped(covariances), theirs.covariances_, atol=5e-3)


def test_an_online_step_blends_the_sufficient_statistics():
    def statistics(weights, means, covariances, _):
        squares = covariances + np.einsum("ki,kj->kij", means - 50, means - 50)
        return weights, weights[:, None] * (means - 50), weights[:, None, None] * squares

    mixture, batch = fitted("full"), Z[:40] + 2
    old, posterior, z = statistics(*parameters(mixture)), array(mixture.probabilities(batch)) / 40, batch - 50
    new = posterior.sum(axis=0), posterior.T @ z, np.einsum("nk,ni,nj->kij", posterior, z, z)
    mixture.em_step(batch, rate=0.25)
    for ours, before, seen in zip(statistics(*parameters(mixture)), old, new, strict=True):
        np.testing.assert_allclose(ours, 0.75 * before + 0.25 * seen, atol=5e-3)


@FORMS
def test_samples_have_the_mixtures_moments_without_the_floor(form):
    mixture = fitted(form, floor=1.0)
    weights, means, covariances, _ = parameters(mixture)
    samples = array(mixture.sample(200_000, keras.random.SeedGenerator(0))).astype(float)
    offsets = means - weights @ means
    np.testing.assert_allclose(samples.mean(axis=0), weights @ means, atol=0.06)
    expected = np.einsum("k,kij->ij", weights, covariances + offsets[:, :, None] * offsets[:, None])
    np.testing.assert_allclose(np.cov(samples.T), expected, atol=0.02 * expected.max())


@FORMS
def test_duplicates_a_constant_and_an_offset_keep_everything_finite(form):
    z = np.column_stack([np.repeat([0, 8, 16], 50), np.repeat([0, 8, 0], 50), np.zeros(150)]).astype("f4") + 1e6
    mixture = fitted(form, z, em_steps=5)
    for _ in range(3):
        mixture.em_step(z[:50], rate=1.0)  # two components get no rows at all
    assert (np.linalg.eigvalsh(parameters(mixture)[2]) > 0).all()
    assert np.isfinite(array(mixture.probabilities(z + 1e4))).all()


@FORMS
def test_the_mixture_is_the_same_without_keras(form):
    in_numpy = Gmm(covariance=form, start="kmeans", em_steps=3).build(context(uses_keras=False))
    in_numpy.fit(Z)
    np.testing.assert_allclose(in_numpy.probabilities(Z), array(fitted(form, em_steps=3).probabilities(Z)), atol=1e-3)

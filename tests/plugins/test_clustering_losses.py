"""Each clustering loss against plain loops, another library, or a value worked out by hand."""

import itertools
import math
from dataclasses import replace
from types import SimpleNamespace

import keras
import numpy as np
import pytest
from scipy.sparse.csgraph import laplacian
from scipy.special import softmax
from scipy.stats import multivariate_normal
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, log_loss

from deepcluster_core.device.backend import backend
from deepcluster_plugins.agglomerative import Agglomerative
from deepcluster_plugins.centroids import Centroids, Kmeans, OnlineKmeans, StudentT
from deepcluster_plugins.cluster_classification import ClusterClassification
from deepcluster_plugins.gmm import Gmm
from deepcluster_plugins.hardening import Hardening
from deepcluster_plugins.heads import Softmax
from deepcluster_plugins.locality import GroupSparsity, Locality
from deepcluster_plugins.vade import VariationalBound
from deepcluster_plugins.vade.loss import divergence
from helpers import array, batch, blobs, context, survey, tensor

pytestmark = pytest.mark.usefixtures("exact_products")

Z = np.random.default_rng(0).normal(size=(10, 3)).astype("f4")


def model_of(**parts):
    return context(**{"encoder": lambda x: x, **parts}).model


def points(spec, means):
    layer = spec(metric="euclidean").build(context(code_size=len(means[0]), clusters=len(means)))
    layer.means.assign(means)
    return layer


def refreshed_values(loss, model, z):
    return array(loss.values(model, batch(z, **loss.refresh(survey(z, model)))))


def gradient(loss, model, z):
    """Of the summed loss, by the codes."""
    codes, rows = keras.Variable(np.asarray(z, "f4")), batch(z, **loss.refresh(survey(z, model)))
    found, _ = backend.gradients(
        lambda: (keras.ops.sum(loss.values(model, replace(rows, encoded=codes + 0))), None), [codes], []
    )
    return array(found[0])


def test_hardening_has_the_targets_the_value_and_the_gradient_of_dec():
    z, model = [[0], [1], [3]], model_of(prior=points(StudentT, [[0], [3]]))
    np.testing.assert_allclose(array(model.prior.probabilities(tensor(z)))[:, 0], [10 / 11, 5 / 7, 1 / 11], rtol=1e-5)
    targets = Hardening().refresh(survey(z, model))["hardened"]
    np.testing.assert_allclose(targets[:, 0], [0.986842, 0.824176, 0.007444], atol=1e-6)
    assert refreshed_values(Hardening(), model, z).mean() == pytest.approx(0.052228, abs=1e-6)
    assert gradient(Hardening(), model, z)[1, 0] == pytest.approx(0.197802, abs=1e-5)


def test_the_kmeans_loss_is_half_of_scikit_learns_inertia():
    theirs = KMeans(3, random_state=0).fit(Z)
    model = model_of(prior=points(Centroids, theirs.cluster_centers_))
    assert 2 * refreshed_values(Kmeans(), model, Z).sum() == pytest.approx(theirs.inertia_, rel=1e-5)


@pytest.mark.parametrize("metric", ["whitened", "euclidean"])
def test_centroids_start_at_the_clusters_means_whatever_the_codes_offset(metric):
    x, y = blobs()
    layer = Centroids(metric=metric).build(context(code_size=8))
    layer.fit(x + 1e5)
    found = array(layer.probabilities(tensor(x + 1e5))).argmax(axis=1)
    assert adjusted_rand_score(y, found) == 1
    np.testing.assert_allclose(array(layer.centres()) - 1e5, [x[found == k].mean(axis=0) for k in range(3)], atol=0.05)


def running_means(means, steps_per_epoch=100, **options):
    prior = points(Centroids, means)
    built = replace(context(clusters=len(means), encoder=lambda x: x, prior=prior), steps_per_epoch=steps_per_epoch)
    return prior, OnlineKmeans(**options).build(built)


def test_running_means_follow_dcns_rule():
    prior, updater = running_means([[0.0], [50.0]])
    updater.step(batch([[1], [3]]))
    np.testing.assert_allclose(prior.means.numpy(), [[4 / 102], [50]], rtol=1e-6)
    prior, updater = running_means([[0.0], [50.0]], count=0)
    for rows in [[1], [3], [40]], [[8], [44], [48]]:
        updater.step(batch(rows))
    np.testing.assert_allclose(prior.means.numpy(), [[4], [44]], rtol=1e-6)


def test_a_centroid_without_codes_moves_to_the_worst_served_one():
    prior, updater = running_means([[0.0], [500.0]], steps_per_epoch=1)
    places = []
    for _ in range(3):
        updater.step(batch([[1], [-1], [20]]))
        places.append(float(prior.means.numpy()[1, 0]))
    assert places == [500, 500, 20]


def test_cluster_classification_is_the_log_loss_of_the_nearest_rows_of_each_cluster():
    means = Z[:3]
    model = model_of(prior=points(Centroids, means), head=Softmax().build(context()))
    distances = np.square(Z[:, None] - means).sum(axis=2)
    labels, own, predicted = distances.argmin(1), distances.min(1), array(model.head.probabilities(tensor(Z)))
    everything = refreshed_values(ClusterClassification(keep=1), model, Z)
    assert everything.mean() == pytest.approx(log_loss(labels, predicted), rel=1e-5)
    kept = np.array([own[row] <= np.median(own[labels == labels[row]]) for row in range(10)])
    half = refreshed_values(ClusterClassification(), model, Z)
    assert half.mean() == pytest.approx(log_loss(labels[kept], predicted[kept]), rel=1e-5)
    assert np.array_equal(gradient(ClusterClassification(), model, Z).any(axis=1), kept)


def test_the_triplet_loss_equals_plain_loops():
    groups, partners = np.arange(10) % 3, [3, 4, 5, 6, 7, 8, 9, 1, 2, 0]
    unit = Z / np.linalg.norm(Z, axis=1, keepdims=True)

    def hinge(a, n):
        return max(0, 2 * np.sum((unit[a] - unit[partners[a]]) ** 2) - np.sum((unit[a] - unit[n]) ** 2) + 0.2)

    def values(z, groups):
        return array(Agglomerative(pull=2).values(model_of(), batch(z, group=groups, partner=partners)))

    expected = [np.mean([hinge(a, n) for n in range(10) if groups[n] != groups[a]]) for a in range(10)]
    np.testing.assert_allclose(values(Z, groups), expected, atol=1e-5)
    np.testing.assert_allclose(values(np.ones((10, 3)), groups), 0.2, atol=1e-6)
    assert not values(Z, 0 * groups).any()


def mixture(proportions, means, covariances):
    layer = Gmm(floor=1e-9).build(context(code_size=len(means[0]), clusters=len(means)))
    factors = np.linalg.cholesky(np.asarray(covariances, float))
    logs = [np.diag(np.log(np.diag(factor))) for factor in factors]
    layer.logits.assign(np.log(proportions))
    layer.means.assign(means)
    layer.factors.assign(np.tril(factors, -1) + logs)
    return layer


def test_vades_divergence_has_its_worked_value_and_is_the_usual_one_for_a_standard_normal():
    prior = mixture([0.3, 0.7], [[-1], [2]], [[[0.5]], [[2]]])
    value = divergence(prior, tensor([[0.4]]), tensor([[0.4]]), tensor([[math.log(0.3)]]))
    assert array(value)[0] == pytest.approx(1.355976, abs=1e-4)
    value = divergence(mixture([1], [[0, 0, 0]], [np.eye(3)]), tensor(-Z), tensor(Z), tensor(Z / 2))
    np.testing.assert_allclose(array(value), (Z**2 + np.exp(Z / 2) - 1 - Z / 2).sum(axis=1) / 2, rtol=1e-4)


def test_vades_divergence_with_full_covariances_equals_the_textbook_kl():
    roots = np.random.default_rng(1).normal(size=(2, 3, 3))
    shares, means, covariances = [0.4, 0.6], Z[:2], roots @ roots.swapaxes(1, 2) + np.eye(3)
    z, mean, variance = Z[2], Z[3], np.exp(Z[4])
    g = softmax([math.log(shares[k]) + multivariate_normal(means[k], covariances[k]).logpdf(z) for k in range(2)])
    expected = 0
    for k, inverse in enumerate(np.linalg.inv(covariances)):
        gap, volumes = mean - means[k], math.log(np.linalg.det(covariances[k]) / variance.prod())
        kl = (np.diag(inverse) @ variance + gap @ inverse @ gap - 3 + volumes) / 2
        expected += g[k] * (kl + math.log(g[k] / shares[k]))
    value = divergence(mixture(shares, means, covariances), tensor([z]), tensor([mean]), tensor([Z[4]]))
    assert array(value)[0] == pytest.approx(expected, rel=1e-3)


def test_the_bound_decodes_a_sample_and_scores_it_by_the_best_gaussian():
    x = np.zeros((20_000, 3))
    encoder = SimpleNamespace(posterior=lambda x, training: (x + 1, x + math.log(4)))
    model = model_of(encoder=encoder, decoder=lambda z: z, prior=mixture([1], [[0, 0, 0]], [np.eye(3)]))
    error = 3 / 2 * (math.log(2 * math.pi * (1 + 4)) + 1)
    kl = 3 / 2 * (1 + 4 - 1 - math.log(4))
    assert array(VariationalBound().values(model, batch(x))).mean() == pytest.approx(error + kl, rel=3e-3)


def test_locality_averages_to_the_laplacian_form_over_the_inputs_neighbours():
    squares = np.square(Z[:, None] - Z).sum(axis=2)
    near = squares.argsort(axis=1)[:, 1:4]
    weights, distances = np.zeros((10, 10)), np.take_along_axis(squares, near, 1)
    np.put_along_axis(weights, near, np.exp(-distances / distances.mean()), 1)
    codes, model, loss = Z**3, model_of(encoder=lambda x: x**3), Locality(neighbours=3)
    columns = loss.refresh(survey(Z, model))
    turns = [{name: np.roll(column, turn, axis=1) for name, column in columns.items()} for turn in range(3)]
    ours = np.mean([array(loss.values(model, batch(Z, **turn))).sum() for turn in turns])
    assert ours == pytest.approx(2 * np.trace(codes.T @ laplacian((weights + weights.T) / 2) @ codes), rel=1e-4)
    relative = array(Locality(neighbours=3, relative=True).values(model, batch(Z, **columns)))
    np.testing.assert_allclose(relative * codes.var(axis=0).sum(), array(loss.values(model, batch(Z, **columns))), 1e-4)


def test_group_sparsity_sums_the_blocks_lengths_and_has_a_gradient_at_zero():
    values = refreshed_values(GroupSparsity(), model_of(), [[3, 4, 0, 0, 0], [0, 0, 0, 0, 2]])
    np.testing.assert_allclose(values, [5 * math.sqrt(2), 2], atol=1e-3)
    assert np.isfinite(gradient(GroupSparsity(), model_of(), np.zeros((2, 4)))).all()


def test_graph_affinities_equal_plain_loops():
    from deepcluster_plugins.agglomerative.merging import affinities, affinity_graph

    graph, groups = affinity_graph(Z, 4, np.random.default_rng(0)), np.arange(10) % 3
    w, members = graph.toarray(), [np.flatnonzero(groups == group) for group in range(3)]

    def walks(a, b):
        return sum(w[i, j] * w[j, k] for i in a for j in b for k in a) / len(a) ** 2

    assert (np.count_nonzero(w, axis=1) == 4).all() and not w.diagonal().any()
    for a, b in itertools.combinations(range(3), 2):
        expected = walks(members[a], members[b]) + walks(members[b], members[a])
        assert affinities(graph, groups).toarray()[a, b] == pytest.approx(expected)


@pytest.mark.parametrize("clusters", [2, 3])
def test_merging_ends_at_the_clusters_even_where_the_graph_is_in_pieces(clusters):
    x, y = blobs()
    x, loss, columns, counts = x - x.mean(axis=0), Agglomerative(), None, []
    for progress in 0, 0.25, 0.5:
        columns = loss.refresh(survey(x, model_of(), columns, progress, clusters))
        counts.append(columns["group"].max() + 1)
    assert counts[0] > counts[1] > counts[2] == clusters
    assert all(len(set(columns["group"][y == blob])) == 1 for blob in range(3))
    assert (columns["group"][columns["partner"]] == columns["group"]).all()
    assert (columns["partner"] != np.arange(len(x))).all()

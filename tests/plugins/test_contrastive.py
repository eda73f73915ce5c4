from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.metrics import mutual_info_score
from sklearn.neighbors import kneighbors_graph

from deepcluster_plugins.contrastive import MutualInformation, NeighbourContrast
from deepcluster_plugins.graph_cut import GraphCut
from deepcluster_plugins.neighbours import Nearest
from helpers import CLUSTERING, array, batch, blobs, context, run, survey

pytestmark = pytest.mark.usefixtures("exact_products")

Z = np.random.default_rng(0).normal(size=(8, 3)).astype("f4")
PARTNERS = [1, 0, 5, 3, 7, 2, 0, 4]


class Softmax:
    def probabilities(self, z):
        import keras

        return keras.ops.softmax(z)


MODEL = context(encoder=lambda x: x, prior=Softmax()).model


def test_neighbour_contrast_equals_plain_loops():
    def similar(row, other):
        return 1 / (1 + np.sum((Z[row] - Z[PARTNERS[other]]) ** 2))

    expected = [
        -np.log(similar(i, i) / sum(similar(i, j) for j in range(8))) / 2
        - np.log(similar(i, i) / sum(similar(j, i) for j in range(8))) / 2
        for i in range(8)
    ]
    ours = NeighbourContrast().values(MODEL, batch(Z, **{"neighbour_contrast.partner": PARTNERS}))
    np.testing.assert_allclose(array(ours), expected, rtol=1e-4)


@pytest.mark.parametrize(("statistics", "passes"), [([], [8, 8]), (["moving mean"], [8, 16])])
def test_rows_that_another_loss_has_encoded_are_encoded_again_only_for_batch_statistics(statistics, passes):
    seen = []

    def encoder(x):
        seen.append(len(x))
        return x

    encoder.non_trainable_weights = statistics
    model, rows = context(encoder=encoder).model, batch(Z, **{"neighbour_contrast.partner": PARTNERS})
    alone = NeighbourContrast().values(MODEL, replace(rows))
    rows.codes(model)
    np.testing.assert_allclose(array(NeighbourContrast().values(model, rows)), array(alone))
    assert seen == passes


@pytest.mark.parametrize("sizes", ["equal", "start"])
def test_mutual_information_is_scikit_learns(sizes):
    p, loss = softmax(2 * Z, axis=1), MutualInformation(sizes=sizes)
    joint = sum(np.outer(p[i], p[j]) + np.outer(p[j], p[i]) for i, j in enumerate(PARTNERS)) / 16
    expected = -mutual_info_score(None, None, contingency=(1e8 * joint).round().astype(int))
    if sizes == "start":  # the pull to equal sizes is replaced by one to the starting ones
        start, now = (np.bincount(p.argmax(axis=1)) + 1) / 11, joint.sum(axis=1)
        expected += np.sum(now * np.log(now / start)) - np.sum(now * np.log(now * 3))
    columns = {**loss.refresh(survey(2 * Z, MODEL)), "mutual_information.partner": PARTNERS}
    assert array(loss.values(MODEL, batch(2 * Z, **columns))).mean() == pytest.approx(expected, abs=1e-5)


def test_partners_are_neighbours_or_the_row_itself():
    x = np.random.default_rng(0).normal(size=(500, 4))
    loss = NeighbourContrast(graph=Nearest(count=3, metric="euclidean"), own=0.3)
    partners, rows = loss.refresh(survey(x, MODEL))["neighbour_contrast.partner"], np.arange(500)
    assert np.mean(partners == rows) == pytest.approx(0.3, abs=0.06)
    assert (kneighbors_graph(x, 3).toarray()[rows, partners] == (partners != rows)).all()


def test_the_cut_equals_plain_loops_and_counts_an_empty_cluster():
    x, groups = np.random.default_rng(0).normal(size=(60, 4)), np.arange(60) % 2
    links = kneighbors_graph(x, 5).toarray()
    expected = sum(links[groups == g][:, groups != g].sum() / links[groups == g].sum() for g in (0, 1)) + 1
    cut = GraphCut(graph=Nearest(count=5, metric="euclidean")).costs(x, x, 3, np.random.default_rng(0))
    assert cut(groups) == pytest.approx(expected)


def test_a_stage_that_collapses_is_undone_and_the_run_says_so(tmp_path):
    crush = "{u: {train: [encoder], losses: {group_sparsity: 1}, learning_rate: 0.1}}"
    stage = f"stages.cluster={{init: [prior], min_steps: 300, judge: graph_cut, updates: {crush}}}"
    result = run(tmp_path, CLUSTERING, *blobs(), stage)
    assert result.metrics["stages"]["cluster"]["undone"] and result.metrics["accuracy"] == 1
    assert result.metrics["warnings"] == ["The clusters collapsed in the stage 'cluster', so its updates were undone."]
    assert not run(tmp_path, CLUSTERING, *blobs(), "stages.cluster.judge=graph_cut").metrics["stages"]["cluster"][
        "undone"
    ]


def test_the_start_of_the_lowest_cut_is_kept_whatever_the_labels(tmp_path):
    x = np.random.default_rng(0).random((300, 4))
    model = "model={encoder: identity, prior: {use: centroids, start: kmeans, tries: 1}}"
    settings = model, "clusters=6", "stages={s: {init: [prior], starts: 5, judge: graph_cut}}"
    result, labelled = (run(tmp_path, CLUSTERING, x, y, *settings) for y in (None, np.arange(300) % 6))
    costs = result.metrics["stages"]["s"]["costs"]
    scaled = (x - x.min(axis=0)) / np.ptp(x, axis=0)
    kept = GraphCut().costs(scaled, scaled, 6, np.random.default_rng(0))(np.array(result.clusters, int))
    assert len(set(costs)) > 1 and kept == pytest.approx(min(costs)) and result.assignments == labelled.assignments

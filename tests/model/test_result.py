import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepcluster_core import DeepClassifier, DeepClusterer, InputError, load_run
from deepcluster_core.model.clusters import ClusterMap
from helpers import ROOT, blobs, cli, table

X, Y = blobs()


def with_map(finished, **cluster_map):
    shutil.copytree(finished.folder, "run")
    path = Path("run/model/model.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"cluster_map": cluster_map}))


def test_the_saved_map_decides_every_kind_of_answer(finished):
    with_map(finished, of_component=[1, 0, 1], names=["middle", "ends"])
    expected = np.array([1, 0, 1])[np.array(finished.clusters, int)]
    model = load_run("run")
    assert cli("predict", "run", finished.folder.parent / "data.npz").exit_code == 0
    assert [int(line["cluster"]) for line in table("predictions.csv")] == model.predict(X).tolist() == expected.tolist()
    assert model.result(X).name.tolist() == [["middle", "ends"][cluster] for cluster in expected]
    assert model.predict_proba(X).shape == (len(X), model.n_clusters_) == (len(X), 2)


@pytest.mark.parametrize("of_component", [[0, 1], [0, 0, 2]], ids=["too short", "a cluster without a component"])
def test_a_map_that_does_not_fit_is_refused(finished, of_component):
    with_map(finished, of_component=of_component, names=["a", "b", "c"][: max(of_component) + 1])
    with pytest.raises(InputError, match="damaged"):
        load_run("run")


@given(st.integers(0, 1_000), st.permutations([0, 0, 0, 1, 2]))
def test_merging_moves_no_row_to_another_cluster(seed, of_component):
    components = np.random.default_rng(seed).dirichlet(np.ones(5), size=30)
    merged = ClusterMap(of_component, ["a", "b", "c"]).probabilities(components)
    assert np.array_equal(merged.argmax(axis=1), np.array(of_component)[components.argmax(axis=1)])
    np.testing.assert_allclose(merged.sum(axis=1), 1)


def test_the_outlier_score_is_a_rank_among_the_training_rows():
    x = blobs(4_000)[0] + np.random.default_rng(0).random((4_000, 8))
    DeepClusterer(3, recipe="default_embeddings", settings={"report": False}).fit(x[:2_000]).save("saved")
    result = load_run("saved").result(np.vstack([x, x[:1] + 90]))
    centres = [x[:2_000][result.cluster[:2_000] == cluster].mean(axis=0) for cluster in range(3)]
    distances = np.array(
        [np.linalg.norm(row - centres[cluster]) for row, cluster in zip(x, result.cluster, strict=False)]
    )
    expected = (distances[:, None] > distances[:2_000]).mean(axis=1)
    np.testing.assert_allclose(result.outlier[:-1], expected, atol=0.01)
    assert result.outlier[-1] == 1


def test_a_classifiers_names_are_its_classes():
    names = np.array(["x", "y", "z"])[Y]
    model = DeepClassifier(settings={"stages.pretrain": None, "stages.finetune.min_steps": 50}).fit(X, names)
    assert model.result(X).name.tolist() == names.tolist()


def test_a_released_run_has_names_but_no_outlier_scores():
    saved = ROOT / "tests/runs/saved"
    result = load_run(saved / "embeddings").result(np.load(saved / "vectors.npy"))
    assert result.outlier is None and result.name[0] == f"Cluster {result.cluster[0]}"

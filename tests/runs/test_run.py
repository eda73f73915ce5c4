import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import load_wine

from deepcluster_core import InputError, RunError, load_run
from helpers import CLUSTERING, ROOT, Run, blobs, cli, on_a_cpu, run
from plugins_for_tests import registry

X, Y = blobs()


def test_the_folder_holds_the_contract(finished):
    lines, metrics = finished.assignments, finished.metrics
    assert list(lines[0]) == ["id", "cluster", "confidence", "outlier", "name"]
    assert [line["id"] for line in lines] == [str(row) for row in range(len(X))]
    assert len({(line["cluster"], label) for line, label in zip(lines, Y, strict=True)}) == 3
    assert (metrics["accuracy"], metrics["clusters_asked"], metrics["clusters_used"]) == (1, 3, 3)
    assert {"seconds", "nmi", "ari", "versions", "backend", "device", "seed", "data_hash"} <= set(metrics)
    assert ["accuracy" in stage for stage in metrics["stages"].values()] == [False, True, True]
    assert [line["epoch"] for line in finished.history if line["stage"] == "cluster"] == ["1", "2", "3"]
    np.testing.assert_array_equal(np.load(finished.folder / "embeddings.npy"), load_run(finished.folder).transform(X))


@on_a_cpu
def test_the_saved_recipe_repeats_the_run_and_another_seed_does_not(finished, tmp_path):
    assert cli("run", finished.folder / "recipe.yaml", "--out", "again").exit_code == 0
    assert cli("run", finished.folder / "recipe.yaml", "--out", "other", "--seed", 1).exit_code == 0
    assert Run(tmp_path / "again").weights() == finished.weights() != Run(tmp_path / "other").weights()


@on_a_cpu
@pytest.mark.parametrize(
    ("x", "y", "settings"),
    [
        (X.astype(np.uint8), None, []),
        (X.astype(np.int64), np.random.default_rng(0).permutation(Y), []),
        (np.column_stack([Y, X]).astype(np.float64), None, ["data.label=0"]),
        (X.astype(np.float64) + 1e12, Y, []),
    ],
    ids=["uint8 without labels", "int64 with shuffled labels", "float64 with a label column", "large offset"],
)
def test_neither_labels_nor_types_change_the_result(finished, tmp_path, x, y, settings):
    result = run(tmp_path, CLUSTERING, x, y, *settings)
    assert result.weights() == finished.weights()
    assert result.assignments == finished.assignments


def test_a_sparse_matrix_is_assigned_like_a_dense_one(finished):
    predictor = load_run(finished.folder)
    np.testing.assert_array_equal(predictor.predict_proba(sparse.csr_array(X)), predictor.predict_proba(X))


@pytest.mark.parametrize("rows", [40, 33, 11_000, [1000, 100, 20]], ids=str)
def test_one_recipe_serves_any_size_and_unequal_classes(tmp_path, rows):
    assert run(tmp_path, CLUSTERING, *blobs(rows)).metrics["accuracy"] > 0.99


@pytest.mark.parametrize("covariance", ["full", "diagonal", "tied"])
def test_the_papers_own_updates_work(tmp_path, covariance):
    updates = "stages.cluster.updates"
    settings = [
        f"model.prior.covariance={covariance}",
        f"{updates}.mixture={{train: [prior], losses: {{likelihood: 1}}, learning_rate: 1e-2}}",
        f"{updates}.autoencoder.losses={{reconstruction: {{error: cross_entropy}}, fool: {{form: minimax}}}}",
        "model.decoder.output=sigmoid",
    ]
    assert run(tmp_path, CLUSTERING, X, Y, *settings).metrics["accuracy"] > 0.99


BRIEF = "stages.pretrain.min_steps=600", "model.encoder.hidden=[64,64]", "evaluate=[]", "report=false"


@pytest.mark.parametrize(
    ("rows", "least"), [(blobs([1000, 100, 20]), 1), (load_wine(return_X_y=True), 0.88)], ids=["unequal", "wine"]
)
def test_the_shipped_adversarial_stage_keeps_what_the_start_found_in_other_data(tmp_path, rows, least):
    recipe = (ROOT / "recipes/dac_digits.yaml").read_text().replace("data: digits", "data: data.npz")
    metrics = run(tmp_path, recipe, *rows, "clusters=3", *BRIEF).metrics
    assert metrics["accuracy"] >= max(least, metrics["stages"]["cluster.init"]["accuracy"] - 0.02)


@pytest.mark.parametrize("y", [np.random.default_rng(0).random(1200), np.ones((1200, 2))], ids=["continuous", "wide"])
def test_a_y_that_is_no_class_does_not_stop_a_clustering(tmp_path, y):
    assert "accuracy" not in run(tmp_path, CLUSTERING, blobs(1200)[0], y).metrics


def test_duplicates_and_constants_give_finite_confidences(tmp_path):
    x = np.column_stack([np.repeat(np.eye(3), 30, axis=0), np.ones(90)])
    result = run(tmp_path, CLUSTERING, x, np.repeat(range(3), 30))
    assert result.metrics["accuracy"] == 1
    assert all(0.9 < float(line["confidence"]) <= 1 for line in result.assignments)


def test_asked_and_used_clusters_are_both_reported(tmp_path):
    result = run(tmp_path, CLUSTERING, X, Y, "clusters=10", "model.prior.floor=3")
    used = len({line["cluster"] for line in result.assignments})
    assert (result.metrics["clusters_asked"], result.metrics["clusters_used"]) == (10, used)
    assert 3 <= used < 10


def test_a_collapse_is_a_failure(tmp_path):
    with pytest.raises(RunError, match="collapsed"):
        run(tmp_path, CLUSTERING, X, Y, "model.prior=mute", "stages.cluster={init: [prior]}", registry=registry())
    assert not [*tmp_path.glob("*/run/assignments.csv"), *tmp_path.glob("*/run/metrics.json")]


def with_value(value):
    x = X.astype(np.float64)
    x[17, 2] = value
    return x


@pytest.mark.parametrize(
    ("x", "settings", "expected"),
    [
        (with_value(np.nan), [], "Row 17, column 2 .* nan"),
        (with_value(-np.inf), [], "Row 17, column 2 .* -inf"),
        (X[:0], [], "no rows"),
        (X[:, 0], [], "reshape"),
        (X.astype(str), [], "real numbers"),
        (np.tile(X[:2], (20, 1)), [], "3 clusters .* from 2 distinct"),
        (np.zeros((2, 2**18 + 1), np.uint8), [], "limit"),
        (X / 255 - 0.5, ["preprocess=[]", "model.decoder.output=sigmoid"], "from 0 to 1"),
        (X, ["data=gone.npy"], "gone.npy does not exist"),
        (X, ["data=null"], "--data"),
        (X, ["model={encoder: maps, prior: gmm}", "stages={s: {init: [prior]}}"], "'maps' returns 4-D .* 'gmm'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_before_any_folder_exists(tmp_path, x, settings, expected):
    with pytest.raises(InputError, match=expected):
        run(tmp_path, CLUSTERING, x, None, *settings, registry=registry())
    assert not list(tmp_path.glob("*/run"))


def test_a_full_disk_leaves_nothing_that_looks_finished(tmp_path, monkeypatch):
    def no_space(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("deepcluster_core.runs.folder.results.write_assignments", no_space)
    with pytest.raises(OSError, match="No space"):
        run(tmp_path, CLUSTERING, X)
    assert not [*tmp_path.glob("*/run/*assignments*"), *tmp_path.glob("*/run/*metrics*")]

from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import make_blobs

from deepcluster_core import DeepClusterer, InputError, RunError, load_run
from deepcluster_core.toolkit import link_matrix
from deepcluster_core.training import checkpoints
from deepcluster_plugins.modularity import Modularity
from deepcluster_plugins.scaling import Standardise
from helpers import CLASSIFIER, CLUSTERING, Run, blobs, cli, customers, load, on_a_cpu, run, table, write

X, Y = make_blobs(400, centers=9 * np.eye(4), random_state=0)
RECIPE = """\
version: 1
data: data.npz
preprocess: [standardise]
model: {encoder: identity, prior: adaptive}
stages: {cluster: {init: [prior]}}
candidates:
  two: {clusters: 2}
  four: {clusters: 4, model.prior: {use: centroids, start: kmeans}}
  nine: {clusters: 9, preprocess: [unit_range]}
"""
ALONE = "candidates=null", "clusters=4", "model.prior={use: centroids, start: kmeans}"


def test_the_best_is_saved_as_the_model_that_it_would_be_alone(tmp_path):
    assert cli("run", write(tmp_path, RECIPE, X, Y), "--out=run").exit_code == 0
    result = Run(Path("run"))
    assert (result.metrics["chosen"], result.metrics["accuracy"]) == ("four", 1)
    assert [one["clusters"] for one in result.metrics["candidates"].values()] == [2, 4, 9]
    assert result.weights() == run(tmp_path, RECIPE, X, Y, *ALONE).weights()
    assert "The candidates" in Path("run/report.html").read_text()
    assert cli("predict", "run", "data.npz").exit_code == 0 and table("predictions.csv") == result.assignments
    assert clone(load_run("run")).fit(X).n_clusters_ == 4
    assert cli("run", "run/recipe.yaml", "--out=again").exit_code == 0
    assert Run(Path("again")).metrics["modularity"] == result.metrics["modularity"]


def test_labels_do_not_steer_the_choice(tmp_path):
    assert run(tmp_path, RECIPE, X, Y // 2).metrics["chosen"] == run(tmp_path, RECIPE, X).metrics["chosen"] == "four"


def test_steps_that_candidates_share_are_fitted_once(tmp_path, monkeypatch):
    fits, fit = [], Standardise.fit
    monkeypatch.setattr(Standardise, "fit", lambda *arguments: fits.append(1) or fit(*arguments))
    run(tmp_path, RECIPE, X)
    assert len(fits) == 1


def test_an_estimator_takes_candidates_for_a_table_and_saves_them():
    rows = customers().drop(columns="group")
    candidates = {"as it is": {}, "one column": {"preprocess.0.treat": dict.fromkeys(rows.columns[2:], "ignore")}}
    model = DeepClusterer(3, settings={"candidates": candidates}).fit(rows)
    model.save("saved")
    assert np.array_equal(load_run("saved").predict(rows), model.labels_)
    assert load("saved/recipe.yaml").candidates == candidates


def test_a_candidate_that_fails_is_left_out(tmp_path):
    wild = "{stages.pretrain.learning_rate: 1e3}"
    result = run(tmp_path, CLUSTERING, *blobs(), f"candidates={{wild: {wild}, calm: {{}}}}")
    assert result.metrics["chosen"] == "calm" and "diverged" in result.metrics["candidates"]["wild"]["error"]
    with pytest.raises(RunError, match="All 1 candidates failed"):
        run(tmp_path, CLUSTERING, *blobs(), f"candidates={{wild: {wild}}}")


@on_a_cpu
def test_a_finished_candidate_is_not_trained_again(tmp_path, monkeypatch):
    command = "run", write(tmp_path, RECIPE, X, Y), "--set=report=false"
    finish = checkpoints.Checkpoints.finish

    def interrupt_the_third(self, *arguments):
        if "candidate3" in str(self.folder):
            raise KeyboardInterrupt
        finish(self, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(checkpoints.Checkpoints, "finish", interrupt_the_third)
        assert cli(*command, "--out=broken").exit_code == 130
    assert cli(*command, "--out=broken", "--resume").stderr.count("finished earlier") == 2
    assert cli(*command, "--out=whole").exit_code == 0
    assert Run(Path("broken")).weights() == Run(Path("whole")).weights()


@pytest.mark.parametrize(
    ("text", "settings", "expected"),
    [
        (
            RECIPE.replace("start: kmeans", "strat: kmeans"),
            [],
            r"recipe.yaml:8 candidates.four: .*Did you mean 'start'",
        ),
        (RECIPE.replace("{clusters: 2}", "{}"), [], "candidates.two: .*needs a number of clusters"),
        (RECIPE.replace("{clusters: 2}", "{seed: 2}"), [], "cannot change this. Choose from: assign, clusters"),
        (RECIPE.replace("{clusters: 2}", "{clusters: 999}"), [], "candidates.two: 999 clusters"),
        (RECIPE, ["clusters=5"], "The candidate 'two' sets clusters, so --set cannot"),
        (CLASSIFIER, ["candidates={a: {}}"], "without labels"),
        (RECIPE, ["candidates=[{clusters: 2}]"], "give each a name"),
        (RECIPE.replace("{clusters: 2}", "{clusters: 2, model: {prior: gmm}}"), [], "write 'model.NAME'"),
    ],
    ids=range(8),
)
def test_a_wrong_candidate_is_refused_before_any_training(tmp_path, text, settings, expected):
    with pytest.raises(InputError, match=expected):
        run(tmp_path, text, X, Y, *settings)
    assert not list(tmp_path.glob("*/run"))


def test_modularity_equals_plain_loops():
    rng = np.random.default_rng(0)
    links, groups = link_matrix(rng.integers(30, size=(30, 4))), np.arange(30) % 3
    weights = (links + links.T).toarray()
    degree, total = weights.sum(axis=1), weights.sum()
    together = [(i, j) for i in range(30) for j in range(30) if groups[i] == groups[j]]
    expected = sum(weights[i, j] - 0.7 * degree[i] * degree[j] / total for i, j in together) / total
    assert Modularity(resolution=0.7).score(links + links.T, groups) == pytest.approx(expected, rel=1e-5)

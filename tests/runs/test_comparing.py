"""Sweeps over recipes, data sets and seeds, and watching a run."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata
from sklearn.datasets import make_blobs

from deepcluster_core import DeepClusterer, InputError
from deepcluster_core.recipe.variants import variants
from deepcluster_core.registry.catalogue import installed
from deepcluster_core.runs.folder.pretraining import pretraining_key
from deepcluster_core.runs.run import run_recipe
from deepcluster_core.runs.sweep.plan import plan
from deepcluster_core.runs.sweep.summary import Summary
from deepcluster_core.training.workers import Workers
from helpers import CLUSTERING, Run, blobs, cli, load, on_a_cpu, run, table, write

PLAIN = "version: 1\nmodel: {{encoder: identity, prior: {prior}}}\nstages: {{fit: {{init: [prior]}}}}\nreport: false"


def test_every_recipe_runs_on_every_data_set_and_the_summary_is_that_of_the_runs():
    Path("k_means.yaml").write_text(PLAIN.format(prior="{use: centroids, start: kmeans, tries: 1, metric: euclidean}"))
    Path("mixture.yaml").write_text(PLAIN.format(prior="{use: gmm, tries: 1}"))
    x, y = make_blobs(150, centers=4, cluster_std=3, random_state=0)
    pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "class": y}).to_csv("50%&more.csv", index=False)
    data = "--data=digits", "--data=50%&more.csv", "--label=class"
    command = "sweep", "k_means.yaml", "mixture.yaml", *data, "--seeds=3", "-kclasses", "--out=out"
    done = cli(*command)
    assert done.exit_code == 0, done.output

    runs, summary = pd.read_csv("out/sweep.csv"), pd.read_csv("out/summary.csv")
    assert runs["seed"].tolist() == [0, 1, 2] * 4 and Run(Path("out/run-004")).metrics["clusters_asked"] == 4
    assert summary[["recipe", "data", "runs"]].values.tolist() == [
        [recipe, name, 3] for recipe in ("k_means", "mixture") for name in ("digits", "50%&more")
    ]
    scores = np.array([Run(Path("out", name)).metrics["accuracy"] for name in runs["run"]]).reshape(2, 2, 3)
    np.testing.assert_allclose(summary["accuracy_mean"], scores.mean(axis=2).ravel())
    np.testing.assert_allclose(summary["accuracy_std"], scores.std(axis=2, ddof=1).ravel(), atol=1e-12)
    ranks = rankdata(-scores.mean(axis=2), axis=0).mean(axis=1)
    assert summary["accuracy_mean_rank"][::2].tolist() == ranks.tolist()

    markdown, latex = (Path(f"out/summary.{suffix}").read_text() for suffix in ("md", "tex"))
    assert f"**{100 * scores[:, 0].mean(axis=1).max():.1f}** ±" in markdown and "| k_means |" in markdown
    assert r"method & digits & 50\%\&more & mean rank \\" in latex and r"k\_means & " in latex

    Path("out/summary.md").unlink()
    assert cli(*command, "--resume").exit_code == 0 and Path("out/summary.md").read_text() == markdown


def test_a_data_set_that_no_run_can_use_is_refused_before_the_first():
    np.save("unlabelled.npy", blobs()[0])
    done = cli("sweep", "default_table", "--data=digits", "--data=unlabelled.npy", "-kclasses", "--out=out")
    assert done.exit_code == 2 and "unlabelled: -k classes needs labels" in done.output and not Path("out").exists()


@on_a_cpu
def test_a_shared_pretraining_is_done_once_and_changes_no_result(tmp_path):
    recipe = write(tmp_path, CLUSTERING, *blobs())
    cases = "plain: {}\nvariational: {model.encoder.use: variational, model.prior.covariance: tied}\nother: {seed: 1}"
    Path("cases.yaml").write_text(cases)
    assert cli("sweep", recipe, "--cases=cases.yaml", "--set=report=false", "--out=out").exit_code == 0
    assert [line["case"] for line in table("out/summary.csv")] == ["plain", "variational", "other"]
    shared = [Run(Path(f"out/run-00{run}")).metrics["stages"]["pretrain"].get("shared_with") for run in (1, 2, 3)]
    assert shared == [None, "run-001", None]

    alone = run(tmp_path, CLUSTERING, *blobs(), "model.encoder.use=variational", "model.prior.covariance=tied")
    follower = Run(Path("out/run-002"))
    assert follower.weights() == alone.weights() and len(follower.history) == len(alone.history)


@pytest.mark.parametrize(
    "setting", ["preprocess=[standardise]", "model.encoder.latent=4", "stages.pretrain.noise=0.1", "precision=mixed"]
)
def test_a_pretraining_that_differs_is_not_shared(tmp_path, setting):
    recipe = write(tmp_path, CLUSTERING, *blobs())
    assert pretraining_key(load(recipe, setting)) != pretraining_key(load(recipe))


def test_the_papers_forms_are_valid_and_share_one_pretraining():
    runs = plan([], ["digits"], [], variants([], installed().cases("papers")), None, installed())
    assert [one.case for one in runs] == ["DEC", "IDEC", "DCN", "VaDE", "DAC"]
    assert len({pretraining_key(one.recipe) for one in runs} - {None}) == 1
    for recipe in (one.recipe for one in runs):
        assert recipe.model["prior"].start == "kmeans" and not recipe.stages["cluster"].augment


@on_a_cpu
def test_the_history_grows_and_scores_by_epoch_steer_nothing(tmp_path, finished):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    recipe, lengths = load(write(tmp_path, CLUSTERING, *blobs()), "report=false", "score_every=1"), []

    def watch(position):
        if position.ends_epoch and Path("run/history.csv").exists():
            lengths.append(len(table("run/history.csv")))

    watched = Run(run_recipe(recipe, installed(), Path("run"), Workers(1), watch=watch, tensorboard=True).folder)
    assert lengths == list(range(1, len(watched.history))) and watched.weights() == finished.weights()
    scores = [line["accuracy"] for line in watched.history]
    assert set(scores[:-3]) == {""} and float(scores[-1]) == watched.metrics["accuracy"]
    events = EventAccumulator("run/tensorboard", size_guidance={"tensors": 0}).Reload()
    assert [event.step for event in events.Tensors("cluster/accuracy")] == [1, 2, 3]


def test_a_callback_hears_of_each_epoch_of_each_repeat(tmp_path):
    heard = []
    settings = {"repeats": 2, "stages.pretrain.min_steps": 0, "stages.cluster": {"init": ["prior"]}}
    model = DeepClusterer(recipe=write(tmp_path, CLUSTERING), settings=settings).fit(blobs()[0], callback=heard.append)
    assert [position.line for position in heard] == model.history_ and len(heard) == 4
    with pytest.raises(InputError, match="Scores by epoch need labels"):
        DeepClusterer(3, settings={"score_every": 1}).fit(blobs()[0])


LISTED = """\
version: 1
clusters: 3
model: {encoder: mlp, decoder: mirror, prior: student_t}
stages:
  - {name: pretrain, use: autoencoder}
  - name: cluster
    init: [prior]
    updates:
      - second: {train: [encoder], losses: {hardening: 1}}
      - {name: first, use: online_kmeans}
"""


def test_stages_and_updates_may_be_lists(tmp_path):
    recipe = load(write(tmp_path, LISTED), "stages.cluster.epochs=7")
    assert list(recipe.stages) == ["pretrain", "cluster"] and recipe.stages["cluster"].epochs == 7
    assert list(recipe.stages["cluster"].updates) == ["second", "first"]
    faults = {
        ("name: pretrain, ", ""): r":5 stages.0: give this entry a name",
        ("name: cluster", "name: pretrain"): r":6 stages.1: 'pretrain' comes twice",
        ("init:", "innit:"): r":7 stages.cluster.innit",
    }
    for change, message in faults.items():
        with pytest.raises(InputError, match=message):
            load(write(tmp_path, LISTED.replace(*change)))


@on_a_cpu
def test_a_run_that_began_alone_resumes_rightly_with_a_shared_pretraining(tmp_path, finished):
    recipe = load(write(tmp_path, CLUSTERING, *blobs()), "report=false")

    def interrupt(position):
        if position.stage == "cluster":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_recipe(recipe, installed(), Path("run"), Workers(1), watch=interrupt)
    run_recipe(recipe, installed(), Path("run"), Workers(1), resume=True, pretrained=finished.folder)
    assert Run(Path("run")).weights() == finished.weights()


def test_different_runs_never_share_a_cell_of_the_summary():
    np.savez("x.npz", x=blobs()[0], y=blobs()[1], other=blobs()[1])
    Path("cases.yaml").write_text("- {name: paper, recipe: dec_mnist}\n- {name: paper, recipe: idec_mnist}")
    data = ["x.npz", "{path: x.npz, label: other}"]
    runs = plan([], data, [], variants([], Path("cases.yaml")), None, installed())
    [accuracy] = Summary(runs, [{"accuracy": share} for share in (0.1, 0.2, 0.3, 0.4)]).tables()
    means = {method: [cell.mean for cell in cells[:2]] for method, cells in accuracy.rows.items()}
    assert means == {"dec_mnist paper": ["10.0", "20.0"], "idec_mnist paper": ["30.0", "40.0"]}

import numpy as np
import pytest

from deepcluster_core import InputError, RunError, load_run
from deepcluster_core.training.stages import StageLoop
from helpers import CLASSIFIER, CLUSTERING, Run, blobs, cli, run, table, write

QUICK = "stages.cluster={init: [prior]}"


def weights(folder, name):
    with np.load(folder / "model" / name) as arrays:
        return arrays["encoder/0"].tobytes()


@pytest.fixture(scope="module")
def ensemble(tmp_path_factory):
    """Three repeats, in workers, that disagree: they have to cut three blobs into five clusters."""
    folder = tmp_path_factory.mktemp("ensemble")
    recipe = write(folder, CLUSTERING, *blobs())
    done = cli("run", recipe, "-k", 5, "--repeats", 3, "--jobs", 2, "--set", QUICK, "--out", folder / "run")
    assert done.exit_code == 0, done.output
    return Run(folder / "run")


def test_repeats_differ_and_are_summarised(ensemble):
    metrics, names = ensemble.metrics, ("weights.npz", "weights-repeat2.npz", "weights-repeat3.npz")
    assert len({weights(ensemble.folder, name) for name in names}) == 3
    low, middle, high = sorted(repeat["accuracy"] for repeat in metrics["repeats"])
    assert metrics["over_repeats"]["accuracy"] == {"median": middle, "min": low, "max": high}
    assert {line["repeat"] for line in ensemble.history} == {"1", "2", "3"}
    confidence = [float(line["confidence"]) for line in ensemble.assignments]
    assert {0.666667, 1.0} <= set(confidence) <= {0.333333, 0.666667, 1.0}
    assert metrics["agreement"] == pytest.approx(np.mean(confidence), abs=1e-5)
    assert 0.3 < metrics["ari_between_repeats"] < 1


def test_the_saved_ensemble_assigns_as_the_run_did(ensemble):
    x, predictor = blobs()[0], load_run(ensemble.folder)
    clusters = [int(line["cluster"]) for line in ensemble.assignments]
    assert predictor.predict(x).tolist() == predictor.predict_proba(x).argmax(axis=1).tolist() == clusters
    assert np.array_equal(predictor.predict_proba(x[7:8]), predictor.predict_proba(x)[7:8])
    assert cli("predict", ensemble.folder, ensemble.folder.parent / "data.npz").exit_code == 0
    assert table("predictions.csv") == ensemble.assignments


def test_labels_do_not_steer_the_vote(tmp_path):
    x, y = blobs()
    results = [run(tmp_path, CLUSTERING, x, labels, QUICK, "clusters=4", "repeats=2") for labels in (None, y[::-1])]
    assert results[0].assignments == results[1].assignments


def test_classifiers_share_one_split_and_vote(tmp_path):
    result = run(tmp_path, CLASSIFIER, *blobs(), "repeats=2", "stages.pretrain=null")
    assert result.metrics["test_error"] == 0 == result.metrics["over_repeats"]["test_error"]["max"]


def test_a_failed_repeat_is_reported_and_has_no_say(tmp_path, monkeypatch):
    train = StageLoop.run

    def fail_first(self, borrowed):
        if self.record.seed == 0:
            raise RunError("It diverged.")
        return train(self, borrowed)

    monkeypatch.setattr(StageLoop, "run", fail_first)
    result = run(tmp_path, CLUSTERING, *blobs(), QUICK, "repeats=3")
    assert [repeat.get("error") for repeat in result.metrics["repeats"]] == ["It diverged.", None, None]
    assert len(load_run(result.folder).predictor_.networks) == 2
    with pytest.raises(RunError, match="1 of the 2 repeats failed"):
        run(tmp_path, CLUSTERING, *blobs(), QUICK, "repeats=2")


def test_starting_after_an_earlier_runs_stage_equals_running_that_stage(tmp_path, finished):
    start = f"stages.pretrain={{start_from: {{run: {finished.folder}, after: pretrain}}}}"
    assert run(tmp_path, CLUSTERING, *blobs(), start).weights() == finished.weights()


def test_each_repeat_starts_from_its_own_earlier_repeat(tmp_path, ensemble):
    start = f"stages.pretrain={{start_from: {{run: {ensemble.folder}}}}}"
    result = run(tmp_path, CLUSTERING, *blobs(), start, QUICK, "repeats=2")
    assert all(weights(result.folder, n) == weights(ensemble.folder, n) for n in ("weights.npz", "weights-repeat2.npz"))


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("model.encoder.activation=sigmoid", "activation: sigmoid here, and relu in the earlier"),
        ("preprocess=[standardise]", "another 'preprocess'"),
        ("repeats=2", "needs its own start"),
        ("stages.pretrain.start_from.after=pretrian", "Did you mean 'pretrain'"),
        ("stages.pretrain.start_from.run=nowhere", "not the folder of a finished run"),
        ("data.label=0", "rows of another shape"),
    ],
)
def test_an_earlier_run_that_does_not_fit_is_refused_before_training(tmp_path, finished, setting, message):
    start = f"stages.pretrain={{start_from: {{run: {finished.folder}}}}}"
    with pytest.raises(InputError, match=message):
        run(tmp_path, CLUSTERING, *blobs(), start, setting)
    assert not list(tmp_path.glob("*/run"))


def test_a_classifiers_weights_cannot_bring_labels_into_another_run(tmp_path):
    classifier = run(tmp_path, CLASSIFIER, *blobs(), "stages.pretrain=null")
    with pytest.raises(InputError, match="would leak"):
        run(tmp_path, CLUSTERING, *blobs(), f"stages.pretrain={{start_from: {{run: {classifier.folder}}}}}")

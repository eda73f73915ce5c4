import numpy as np
import pytest
from sklearn.metrics import precision_recall_fscore_support

from deepcluster_core import InputError, load_run
from deepcluster_core.device.startup import load_keras
from helpers import CLASSIFIER, blobs, cli, run, table

X, Y = blobs()
NAMES = np.array(["007", "=1+1", "Été $x^$"])


@pytest.fixture(scope="module")
def classifier(tmp_path_factory):
    """On overlapping classes, so that there are errors to count."""
    x = X + np.random.default_rng(0).normal(0, 60, X.shape)
    return run(tmp_path_factory.mktemp("classifier"), CLASSIFIER, x, NAMES[Y], "evaluate=[filters, code_space]"), x


def column(result, name):
    return np.array([line[name] for line in result.assignments])


def test_scores_are_those_of_the_assignments_on_the_test_rows(classifier):
    result, x = classifier
    split, predicted, metrics = column(result, "split"), load_run(result.folder).predict(x), result.metrics
    assert list(result.assignments[0]) == ["id", "label", "confidence", "split", "outlier"]
    assert [np.sum(split == name) for name in ("train", "validation", "test")] == [168, 24, 48]
    for name in "validation", "test":
        assert metrics[f"{name}_error"] == pytest.approx(np.mean((predicted != NAMES[Y])[split == name]))
    assert 0.6 < metrics["accuracy"] == pytest.approx(1 - metrics["test_error"]) != 1
    expected = precision_recall_fscore_support(NAMES[Y][split == "test"], predicted[split == "test"], labels=NAMES)
    ours = [[metrics["per_class"][name][key] for name in NAMES] for key in ("precision", "recall")]
    np.testing.assert_allclose(ours, expected[:2])
    assert {path.stem for path in result.folder.glob("figures/*.png")} == {"confusion", "filters", "code_space"}


def test_class_names_come_back_as_written_and_stay_text(classifier):
    result, _ = classifier
    assert set(column(result, "label")) == {"007", "'=1+1", "Été $x^$"}
    assert cli("predict", result.folder, result.folder.parent / "data.npz", "--out", "new.csv").exit_code == 0
    assert table("new.csv") == [line | {"split": ""} for line in result.assignments]


def test_the_history_follows_each_rbm(classifier):
    for layer in "pretrain.layer1", "pretrain.layer2":
        lines = [line for line in classifier[0].history if line["stage"] == layer]
        assert len(lines) == 20
        assert all(np.isfinite(float(line[key])) for line in lines for key in ("reconstruction", "free_energy_gap"))


@pytest.mark.skipif(load_keras() != "CPU", reason="only a CPU promises identical arithmetic")
def test_test_rows_touch_nothing_that_is_learned(classifier, tmp_path):
    result, x = classifier
    spoiled = np.where(column(result, "split")[:, None] == "test", 1e4 * x, x)
    assert run(tmp_path, CLASSIFIER, spoiled, NAMES[Y]).weights() == result.weights()


def test_rows_without_a_label_are_pretrained_on_and_get_a_class(tmp_path):
    hidden = np.arange(len(Y)) % 2 == 0
    labels = np.where(hidden, np.nan, Y)
    result = run(tmp_path, CLASSIFIER, X, labels)
    assert set(column(result, "split")[hidden]) == {"train"}
    assert np.mean(column(result, "label")[hidden] == Y[hidden].astype(str)) > 0.98
    shuffled = X.copy()
    shuffled[hidden] = np.random.default_rng(0).permuted(X[hidden], axis=0)  # the same ranges, other rows
    first = [float(one.history[19]["reconstruction"]) for one in (result, run(tmp_path, CLASSIFIER, shuffled, labels))]
    assert first[0] < 0.9 * first[1]


@pytest.mark.parametrize(
    "settings",
    [
        ["model.head=interval", "stages.cuts={init: [head]}"],
        ["model.prior=gmm", "model.head=named_clusters", "stages.finetune={init: [prior, head]}"],
        ["preprocess=[standardise]", "stages.pretrain.visible=gaussian", "stages.pretrain.persistent=true"],
        ["model.encoder.activation=relu", "stages.pretrain.gibbs_steps=3", "split.labelled=30"],
    ],
    ids=["interval", "named clusters", "gaussian and persistent", "rectified with few labels"],
)
def test_each_reading_of_the_paper_classifies_and_reloads(tmp_path, settings):
    result = run(tmp_path, CLASSIFIER, X, Y, *settings)
    assert result.metrics["accuracy"] > 0.95
    assert (load_run(result.folder).predict(X).astype(str) == column(result, "label")).all()


@pytest.mark.parametrize(
    ("y", "settings", "expected"),
    [
        (None, [], "no labels"),
        (np.ones(len(X)), [], "only the class '1'"),
        (Y[:-1], [], "240 rows but 239 labels"),
        (Y, ["preprocess=[]"], "needs values from 0 to 1.*'visible: gaussian'"),
        (Y, ["preprocess=[]", "stages.pretrain.visible=gaussian"], "standardise"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unsuitable_data_is_refused(tmp_path, y, settings, expected):
    with pytest.raises(InputError, match=expected):
        run(tmp_path, CLASSIFIER, X, y, *settings)

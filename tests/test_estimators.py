import pickle
import random

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from deepcluster_core import DeepClassifier, DeepClusterer, InputError, Loss, load_run
from deepcluster_plugins.centroids import Centroids
from deepcluster_plugins.mlp import Mlp
from helpers import CLUSTERING, Run, blobs, cli, customers, fit, write

X, Y = blobs()
SMALL_CLASSIFIER = {
    "split": {},
    "preprocess": ["standardise"],
    "model": {"encoder": "identity", "head": "softmax"},
    "stages": {
        "fit": {"epochs": 20, "updates": {"u": {"train": ["head"], "losses": {"classify": 1}, "learning_rate": 0.3}}}
    },
}


def expected_failures(estimator):
    reason = "the check takes anything with predict_proba for a classifier; sparse rows are tested below"
    names = "check_estimator_sparse_array", "check_estimator_sparse_matrix"
    return dict.fromkeys(names, reason) if isinstance(estimator, DeepClusterer) else {}


@parametrize_with_checks(
    [DeepClusterer(), DeepClassifier(recipe=SMALL_CLASSIFIER)], expected_failed_checks=expected_failures
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_an_estimator_is_the_command_and_leaves_the_callers_state_alone(tmp_path, finished):
    x, before = X.copy(), pickle.dumps((random.getstate(), np.random.get_state()))
    x.flags.writeable = False
    model = DeepClusterer(recipe=write(tmp_path, CLUSTERING)).fit(x)
    assert pickle.dumps((random.getstate(), np.random.get_state())) == before
    model.save("saved")
    saved = Run(tmp_path / "saved")
    assert saved.weights() == finished.weights() and saved.assignments == finished.assignments
    for one in model, load_run("saved"):
        assert (
            one.labels_.tolist()
            == one.predict(x).tolist()
            == one.predict_proba(sparse.csr_matrix(x)).argmax(1).tolist()
        )


@pytest.mark.parametrize("form", [sparse.csc_matrix, sparse.coo_array, sparse.lil_array])
def test_sparse_rows_are_clustered_like_dense_ones(form):
    model = DeepClusterer(3).fit(form(X))
    assert model.labels_.tolist() == model.predict(form(X)).tolist() == DeepClusterer(3).fit_predict(X).tolist()


def test_a_data_frame_is_clustered_as_its_file_is():
    frame = customers().drop(columns="group")
    frame.to_csv("c.csv", index=False)
    model = DeepClusterer(3).fit(frame.set_index(frame.index[::-1]))
    assert model.labels_.astype(str).tolist() == fit("c.csv", "-k", 3, "--set", "report=false").clusters
    pickle.loads(pickle.dumps(model)).save("model only")
    assert cli("predict", "model only", "c.csv").exit_code == 0
    assert (load_run("model only").predict(frame[frame.columns[::-1]]) == model.labels_).all()


def test_a_recipe_may_be_objects_among_them_a_loss_that_is_not_registered():
    class Shrink(Loss):
        name = "shrink_here"

        def values(self, model, batch):
            return batch.codes(model)[:, 0] ** 2

    recipe = {
        "preprocess": ["standardise"],
        "model": {"encoder": Mlp(hidden=[], latent=4), "prior": Centroids()},
        "stages": {
            "shape": {"updates": {"u": {"train": ["encoder"], "losses": {"mine": Shrink()}}}},
            "end": {"init": ["prior"]},
        },
    }
    model = clone(DeepClusterer(3, recipe=recipe, settings={"model.encoder.latent": 5})).fit(X)
    assert model.transform(X).shape == (len(X), 5) and model.history_[-1]["mine"] < model.history_[0]["mine"]
    assert recipe["model"]["encoder"].latent == 4
    with pytest.raises(InputError, match="Use DeepClusterer"):
        DeepClassifier(recipe={**recipe, "clusters": 3}).fit(X, Y)


def test_a_search_over_a_pipeline_finds_the_number_of_clusters():
    search = GridSearchCV(
        make_pipeline(StandardScaler(), DeepClusterer()), {"deepclusterer__n_clusters": [2, 3, 5]}, cv=2
    )
    assert search.fit(X).best_params_ == {"deepclusterer__n_clusters": 3}


def test_the_default_classifier_returns_the_callers_own_classes_also_after_loading():
    y = np.array([-1, 0, 1])[Y]
    DeepClassifier(random_state=1).fit(X, y).save("saved")
    assert load_run("saved").predict(X).tolist() == y.tolist()


def test_a_global_policy_of_mixed_precision_changes_nothing():
    import keras

    settings = {"stages.pretrain.min_steps": 20, "stages.cluster.min_steps": 10}
    model, x = DeepClusterer(3, recipe="dac_digits", settings=settings), blobs()[0]
    plain = model.fit(x).transform(x)
    keras.config.set_dtype_policy("mixed_float16")
    try:
        np.testing.assert_array_equal(model.fit(x).transform(x), plain)
        assert keras.config.dtype_policy().name == "mixed_float16"
    finally:
        keras.config.set_dtype_policy("float32")

"""A run with no network imports no framework."""

import shutil
from pathlib import Path

import keras
import numpy as np
import pytest

from deepcluster_core import InputError, load_run, register
from deepcluster_plugins.centroids import Centroids
from helpers import CLUSTERING, ROOT, Run, blobs, customers, process, run, table

NO_FRAMEWORK = "sys.modules.update(dict.fromkeys(['keras', 'tensorflow', 'jax']))"
SAVED = ROOT / "tests/runs/saved"


@pytest.mark.parametrize("prior", ["consensus", "adaptive", "centroids", "gmm"])
def test_a_table_is_fitted_and_predicted_with_none_installed(prior):
    customers().to_csv("c.csv", index=False)
    options = "-k3", "--label=group", f"--set=model.prior={prior}", f"--set=report={prior == 'consensus'}", "--out=run"
    done = process("fit", "c.csv", *options, before=NO_FRAMEWORK)
    assert done.returncode == 0, done.stderr
    result = Run(Path("run"))
    assert (result.metrics["accuracy"], result.metrics["backend"], result.metrics["warnings"]) == (1, "numpy", [])
    assert process("predict", "run", "c.csv", before=NO_FRAMEWORK).returncode == 0
    assert table("predictions.csv") == result.assignments


def test_a_released_run_predicts_without_one_too():
    assert process("predict", SAVED / "table", SAVED / "table.csv", before=NO_FRAMEWORK).returncode == 0
    assert [line["cluster"] for line in table("predictions.csv")] == Run(SAVED / "table").clusters


def test_beside_a_network_a_portable_prior_passes_gradients(tmp_path):
    stages = "stages.cluster={init: [prior], min_steps: 20}"
    updates = "stages.cluster.updates={u: {train: [encoder], losses: {hardening: 1}}}"
    result = run(tmp_path, CLUSTERING, *blobs(), "model.prior={use: adaptive, floor: 0.3, shapes: 0}", stages, updates)
    losses = [float(line["hardening"]) for line in result.history if line["stage"] == "cluster"]
    assert losses[-1] < 0.9 * losses[0]


@pytest.mark.parametrize("key", ["prior/0", "prior/9"], ids=["another shape", "no place"])
def test_saved_weights_that_do_not_fit_are_refused(key):
    shutil.copytree(SAVED / "table", "run")
    np.savez("run/model/weights.npz", **dict(np.load("run/model/weights.npz")) | {key: np.zeros(1)})
    with pytest.raises(InputError, match="damaged"):
        load_run("run")


@pytest.mark.usefixtures("own_registry")
def test_a_keras_layer_around_a_portable_one_keeps_its_weights(tmp_path):
    class Wrapped(Centroids):
        name = "wrapped"

        def build(self, context):
            layer = keras.Layer()
            layer.inner = super().build(context)
            layer.fit, layer.probabilities = layer.inner.fit, layer.inner.probabilities
            return layer

    register(Wrapped)
    x, y = blobs()
    result = run(tmp_path, CLUSTERING, x, y, "model={encoder: identity, prior: wrapped}", "stages={s: {init: [prior]}}")
    assert len(result.weights()) == 4 and load_run(result.folder).predict(x).astype(str).tolist() == result.clusters

"""A run with no network imports no framework."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from deepcluster_core import InputError, load_run
from helpers import CLUSTERING, ROOT, Run, blobs, customers, process, run, table

NO_FRAMEWORK = "sys.modules.update(dict.fromkeys(['keras', 'tensorflow', 'jax']))"
SAVED = ROOT / "tests/runs/saved"


@pytest.mark.parametrize("prior", ["adaptive", "centroids", "gmm"])
def test_a_table_is_fitted_and_predicted_with_none_installed(prior):
    customers().to_csv("c.csv", index=False)
    options = "-k3", "--label=group", f"--set=model.prior={prior}", f"--set=report={prior == 'adaptive'}", "--out=run"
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
    result = run(tmp_path, CLUSTERING, *blobs(), "model.prior={use: adaptive, floor: 1, shapes: 0}", stages, updates)
    assert result.metrics["accuracy"] > result.metrics["stages"]["cluster.init"]["accuracy"] + 0.1


def test_weights_of_another_shape_are_not_broadcast():
    shutil.copytree(SAVED / "table", "run")
    np.savez("run/model/weights.npz", **dict(np.load("run/model/weights.npz")) | {"prior/0": np.zeros(1)})
    with pytest.raises(InputError, match="damaged"):
        load_run("run")

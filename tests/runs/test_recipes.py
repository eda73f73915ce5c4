"""The shipped recipes, with narrow layers, on the bundled digits. `benchmarks/accuracy.py` runs them whole."""

import pytest

from helpers import Run, cli

NARROW = "model.encoder.hidden=[64]"
SHORT = "stages.pretrain.min_steps=600", "stages.cluster.min_steps=100", "evaluate=[]"


@pytest.mark.parametrize(
    ("recipe", "settings", "least"),
    [
        ("dac_mnist", (NARROW, "stages.pretrain.learning_rate=5e-3", *SHORT), 0.7),
        ("dac_rbm_mnist", (NARROW, "stages.pretrain.learning_rate=5e-3", *SHORT), 0.7),
        ("dbn_mnist", (NARROW, "model.encoder.latent=64"), 0.93),
        ("dbn_clusters", (NARROW, "clusters=20", "stages.pretrain.learning_rate=0.05"), 0.7),
    ],
)
def test_a_recipe_learns(tmp_path, recipe, settings, least):
    assert (
        cli("run", recipe, "--data", "digits", "--out", "run", *(f"--set={text}" for text in settings)).exit_code == 0
    )
    assert Run(tmp_path / "run").metrics["accuracy"] >= least

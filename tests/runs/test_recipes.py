"""The shipped recipes, with narrow layers, on the bundled digits. `benchmarks/accuracy.py` runs them whole."""

import numpy as np
import pytest
from sklearn.datasets import load_digits

from helpers import Run, cli, load

NARROW = "model.encoder.hidden=[64]"
SHORT = "stages.pretrain.min_steps=600", "stages.cluster.min_steps=100", "evaluate=[]", "report=false"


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


METHODS = [
    "dec",
    "idec",
    "dcn",
    "vade",
    "jule",
    "ccnn",
    "den",
    "dac_conv",
    "dac_contrastive",
    "contrastive",
    "contrastive_best",
    "contrastive_mi",
    "gmm",
]


@pytest.mark.parametrize("method", METHODS)
def test_a_method_runs_on_other_data_with_another_number_of_clusters(tmp_path, method):
    digits, recipe = load_digits(n_class=2), load(f"{method}_mnist")
    np.savez("few.npz", x=digits.images[:100], y=digits.target[:100])
    settings = ["report=false", "evaluate=[]", *(f"stages.{name}.min_steps=60" for name in recipe.stages)]
    settings += [NARROW] * (method != "gmm") + ["stages.pretrain.min_steps=600"] * (method == "dac_conv")
    done = cli("run", f"{method}_mnist", "--data=few.npz", "-k2", "--out=run", *(f"--set={text}" for text in settings))
    assert done.exit_code == 0 and Run(tmp_path / "run").metrics["accuracy"] >= 0.95


@pytest.mark.parametrize(
    ("copy", "original"), [("default_images", "contrastive_mnist"), ("dac_ensemble_mnist", "dac_mnist")]
)
def test_a_recipe_that_says_it_is_another_is(copy, original):
    first, second = ([one.model, one.stages, one.preprocess, one.precision] for one in map(load, (copy, original)))
    assert first == second

"""The shipped recipes, with narrow layers, on the bundled digits. `benchmarks/accuracy.py` runs them whole."""

from pathlib import Path

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits, load_wine
from sklearn.metrics import adjusted_rand_score

from helpers import Run, cli, load

NARROW = "model.encoder.hidden=[64]"
THREE_DIGITS = load_digits(n_class=3)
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


def test_dac_and_dbn_photos_differ_from_their_originals_only_at_the_edges():
    assert load("dac").stages == load("dac_mnist").stages
    photos, classifier = load("dbn_photos"), load("default_classifier")
    assert (photos.model, photos.stages) == (classifier.model, classifier.stages)


def quickly(recipe, data, *settings):
    done = cli("run", recipe, f"--data={data}", "--out=run", *(f"--set={text}" for text in ("report=false", *settings)))
    assert done.exit_code == 0, done.output
    return Run(Path("run")).metrics


def test_the_clustering_stage_of_dcn_keeps_its_lead_over_k_means_on_short_rows():
    """With the mask that suits MNIST, it loses over ten points here."""
    metrics, digits = (
        quickly(
            "dcn_mnist", "digits", "stages.pretrain.min_steps=800", "evaluate=[]", "model.encoder.hidden=[128,128]"
        ),
        load_digits(),
    )
    assert metrics["ari"] > adjusted_rand_score(digits.target, KMeans(10, random_state=0).fit_predict(digits.data))
    assert metrics["accuracy"] > metrics["stages"]["cluster.init"]["accuracy"] - 0.03


def embeddings(rows, classes, width=384):
    """Rows of length 1 with a large common part, as a backbone gives them."""
    rng, y = np.random.default_rng(0), np.arange(rows) % classes
    x = 3 * rng.normal(size=width) + rng.normal(size=(classes, width))[y] + rng.normal(size=(rows, width))
    return x / np.linalg.norm(x, axis=1, keepdims=True), y


@pytest.mark.parametrize(
    "rows",
    [
        load_wine(return_X_y=True),
        embeddings(120, 3, 48),
        (THREE_DIGITS.images, THREE_DIGITS.target),
    ],
    ids=["columns in different units", "embeddings", "images"],
)
def test_dac_takes_any_kind_of_rows(rows):
    np.savez("rows.npz", x=rows[0], y=rows[1])
    short = "stages.pretrain.min_steps=400", "stages.cluster.min_steps=100"
    assert quickly("dac", "rows.npz", "clusters=3", NARROW, *short)["accuracy"] >= 0.88


@pytest.mark.parametrize("shape", [(400, 8, 384), (50, 10, 384), (80, 4, 1500)], ids=["embeddings", "few rows", "wide"])
def test_the_default_classifier_learns_from_embeddings(shape):
    x, y = embeddings(*shape)
    np.savez("rows.npz", x=x, y=y)
    assert quickly("default_classifier", "rows.npz", "stages.finetune.min_steps=100")["test_error"] == 0

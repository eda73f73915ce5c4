"""A user's Keras models in a run, and the trained encoder out of one."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from deepcluster_core import DeepClusterer, InputError, load_run
from helpers import Run, array, blobs, cli, process, table

import keras  # isort: skip  (after helpers, which choose the backend)

X, Y = blobs()
SHORT = {"stages.pretrain.min_steps": 150, "stages.pretrain.epochs": 1, "stages.cluster.min_steps": 20, "report": False}
WITH_KERAS_ALONE = """
import sys
sys.modules["deepcluster_core"] = sys.modules["deepcluster_plugins"] = None
import keras, numpy as np
codes = keras.saving.load_model("encoder.keras").predict(np.load("x.npz")["x"], verbose=0)
np.testing.assert_allclose(codes, np.load("moved/embeddings.npy"), atol=2e-2 * np.abs(codes).std())
"""


def own_models(latent=3, width=8):
    keras.utils.set_random_seed(0)
    layers = keras.layers
    hidden = [layers.Dense(32), layers.BatchNormalization(momentum=0.8), layers.ReLU(), layers.Dropout(0.05)]
    encoder = keras.Sequential([keras.Input((width,)), *hidden, layers.Dense(3)])
    codes = keras.Input((latent,))
    return encoder, keras.Model(codes, layers.Dense(8, "sigmoid")(layers.Dense(32, "relu")(codes)))


def test_files_train_under_dac_and_travel_with_the_run_and_the_encoder_needs_only_keras():
    np.savez("x.npz", x=X, y=Y)
    for name, model in zip(("e.keras", "d.keras"), own_models(), strict=True):
        model.save(name)
    settings = SHORT | {"model.encoder": "e.keras", "model.decoder": "d.keras"}
    done = cli(
        "run", "dac_mnist", "--data=x.npz", "-k3", "--out=run", *(f"--set={key}={settings[key]}" for key in settings)
    )
    assert done.exit_code == 0 and Run(Path("run")).metrics["accuracy"] == 1, done.output

    shutil.move("run", "moved")
    os.remove("e.keras")
    os.remove("d.keras")
    assert process("predict", "moved", "x.npz", "--out=p.csv").returncode == 0
    assert [line["cluster"] for line in table("p.csv")] == Run(Path("moved")).clusters
    assert (
        cli("validate", "moved/recipe.yaml").exit_code == cli("export", "moved", "--out=encoder.keras").exit_code == 0
    )
    subprocess.run([sys.executable, "-c", WITH_KERAS_ALONE], check=True)


def test_objects_train_under_dec_and_stay_as_they_were():
    encoder, decoder = own_models()
    before = encoder.get_weights()
    settings = SHORT | {"model.encoder": encoder, "model.decoder": decoder}
    model = DeepClusterer(3, recipe="dec_mnist", settings=settings).fit(X, Y)
    assert model.metrics_["accuracy"] == 1 and all(map(np.array_equal, before, encoder.get_weights(), strict=True))
    model.save("run")
    np.testing.assert_array_equal(load_run("run").transform(X), model.transform(X))


@pytest.mark.usefixtures("exact_products")
@pytest.mark.parametrize(
    ("encoder", "preprocess"),
    [
        (
            {"use": "mlp", "hidden": [9], "unit_codes": True},
            ["standardise", {"use": "pca", "components": 5}, "unit_length"],
        ),
        ({"use": "conv", "filters": [3], "batch_norm": True}, ["columns", "common_scale"]),
        ({"use": "series_conv", "filters": [3]}, [{"use": "unit_range", "per": "feature"}]),
        ({"use": "variational", "hidden": [9]}, ["edges"]),
    ],
)
def test_built_in_encoders_come_back_as_keras_models(encoder, preprocess):
    x = np.random.default_rng(0).random((40, 8, 8), np.float32) * 200
    recipe = {
        "preprocess": preprocess,
        "model": {"encoder": encoder, "prior": "gmm"},
        "stages": {"fit": {"init": ["prior"]}},
    }
    model = DeepClusterer(2, recipe=recipe).fit(x)
    rows = model.preprocess(x) if preprocess == ["edges"] else x
    np.testing.assert_allclose(array(model.keras_encoder()(rows)), model.transform(x), atol=1e-4)


def test_models_that_do_not_fit_or_hold_code_are_refused():
    with_code = keras.Sequential([keras.Input((8,)), keras.layers.Lambda(lambda x: x), keras.layers.Dense(3)])
    cases = {
        "encoder takes the shape": own_models(width=9),
        "decoder takes the shape": own_models(latent=4),
        "safe mode": (with_code, own_models()[1]),
        "no weights yet": (keras.Sequential([keras.layers.Dense(3)]), own_models()[1]),
        "does not exist": ("absent.keras", own_models()[1]),
    }
    for message, (encoder, decoder) in cases.items():
        with pytest.raises(InputError, match=message):
            DeepClusterer(3, recipe="dec_mnist", settings={"model.encoder": encoder, "model.decoder": decoder}).fit(X)

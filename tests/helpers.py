"""Tiny recipes, tiny data, and ways to run them."""

import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import make_blobs
from typer.testing import CliRunner

from deepcluster_core import Batch, Context, Model, Survey
from deepcluster_core.cli.app import app
from deepcluster_core.device.startup import load_keras
from deepcluster_core.recipe.loading import load_recipe
from deepcluster_core.recipe.overrides import Override
from deepcluster_core.registry.catalogue import installed
from deepcluster_core.runs.run import run_recipe
from deepcluster_core.training.workers import Workers

ROOT = Path(__file__).parents[1]
os.environ.setdefault("OMP_NUM_THREADS", "1")  # the tests run side by side
DEVICE = load_keras()  # before any test imports Keras, so that they run on the backend that dcluster would choose
on_a_cpu = pytest.mark.skipif(DEVICE != "CPU", reason="only a CPU promises identical arithmetic")
needs_backbones = pytest.mark.usefixtures("backbones")

CLUSTERING = """\
version: 1
data: data.npz
clusters: 3
preprocess: [unit_range]
model:
  encoder: {use: mlp, hidden: [32], latent: 3}
  decoder: mirror
  prior: {use: gmm, tries: 4}
  adversary: {use: discriminator, hidden: [8]}
stages:
  pretrain: {use: autoencoder, epochs: 2, min_steps: 200, batch_size: 32, learning_rate: 1e-2}
  cluster:
    init: [prior, adversary]
    epochs: 3
    batch_size: 32
    augment: [{use: mask, rate: 0.02}]
    updates:
      autoencoder: {train: [encoder, decoder], losses: {reconstruction: 1, fool: 0.1}}
      mixture: online_em
      discriminator: {train: [adversary], losses: {discriminate: 1}}
"""

CLASSIFIER = """\
version: 1
data: data.npz
split: {}
preprocess: [unit_range, select_features]
model:
  encoder: {use: mlp, hidden: [24], latent: 16, activation: sigmoid, code_activation: sigmoid, dropout: 0.05}
  head: softmax
stages:
  pretrain: {use: rbm_stack, epochs: 20, batch_size: 16}
  finetune:
    epochs: 30
    batch_size: 16
    patience: 30
    updates:
      classifier: {train: [encoder, head], losses: {classify: 1}, learning_rate: 2e-2}
"""


def blobs(rows=240):
    """Three clear clusters, in whole numbers from 0 to 255 so that every dtype holds them exactly."""
    x, y = make_blobs(rows, n_features=8, centers=None if isinstance(rows, list) else 3, random_state=1)
    return np.round(128 + 8 * x).clip(0, 255).astype(np.float32), y


def shared(name):
    """A path under $DCLUSTER_DATA. The test is skipped without it."""
    if not (path := Path(os.environ.get("DCLUSTER_DATA", "/nowhere"), name)).exists():
        pytest.skip(f"needs {name} in $DCLUSTER_DATA")
    return path


def customers(rows=90):
    """A table with every kind of column, and three clear groups in `group`."""
    import pandas as pd

    rng, group = np.random.default_rng(0), np.arange(rows) % 3
    return pd.DataFrame(
        {
            "code": [f"{7 * number:04}" for number in range(1, rows + 1)],
            "spend": (1500 + 900 * group + rng.normal(0, 60, rows)).round(2),
            "visits": np.where(np.arange(rows) == 5, np.nan, 30 - 10 * group + rng.integers(3, size=rows)),
            "city": np.array(["Zürich", "Orléans, Loiret", "Málaga"])[group],
            "joined": pd.Timestamp("2020-01-14") + pd.to_timedelta(400 * group + rng.integers(60, size=rows), "D"),
            "country": "EU",
            "group": np.array(["low", "middle", "high"])[group],
        }
    )


def cells(rows=150, genes=60, seed=0):
    """Counts of three types of cell, at depths that differ far more than the types do. Type t has genes 5t to 5t+4."""
    rng, types = np.random.default_rng(seed), np.arange(rows) % 3
    rates = np.where(np.arange(genes) // 5 == types[:, None], 6.0, 1.0)
    return rng.poisson(rates * rng.uniform(1, 20, (rows, 1))).astype(np.float32), types


def save_10x_folder(folder, x):
    from scipy import io, sparse

    Path(folder).mkdir()
    io.mmwrite(Path(folder, "matrix.mtx"), sparse.coo_array(x.T.astype(int)))
    Path(folder, "features.tsv").write_text("".join(f"ID{n}\tG{n}\tGene Expression\n" for n in range(x.shape[1])))
    Path(folder, "barcodes.tsv").write_text("".join(f"cell{n}\n" for n in range(len(x))))


def fit(*arguments):
    """Run `dcluster fit` into a new folder."""
    out = Path(tempfile.mkdtemp(dir=".")).resolve()
    done = cli("fit", *arguments, "--out", out)
    assert done.exit_code == 0, done.output
    return Run(out, done.output)


def wait_for(condition, seconds=200):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def table(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@dataclass
class Run:
    folder: Path
    output: str = ""

    @property
    def clusters(self):
        return [line["cluster"] for line in self.assignments]

    @property
    def metrics(self):
        return json.loads((self.folder / "metrics.json").read_text())

    @property
    def assignments(self):
        return table(self.folder / "assignments.csv")

    @property
    def history(self):
        return table(self.folder / "history.csv")

    def weights(self):
        with np.load(self.folder / "model" / "weights.npz") as arrays:
            return {key: arrays[key].tobytes() for key in arrays}


def write(folder, text, x=None, y=None):
    """Write a recipe and its data, and return the recipe's path."""
    if x is not None:
        np.savez(folder / "data.npz", x=x, **({} if y is None else {"y": y}))
    (folder / "recipe.yaml").write_text(text)
    return str(folder / "recipe.yaml")


def load(reference, *settings, data=None, registry=None):
    return load_recipe(str(reference), registry or installed(), data, [Override.parse(text) for text in settings])


def run(parent, text, x=None, y=None, *settings, registry=None):
    folder = Path(tempfile.mkdtemp(dir=parent))
    recipe = load(write(folder, text, x, y), "report=false", *settings, registry=registry)
    return Run(run_recipe(recipe, registry or installed(), folder / "run", Workers(1)).folder)


def cli(*arguments):
    """Run the command in this process."""
    return CliRunner().invoke(app, [str(argument) for argument in arguments])


def process(*arguments, before="", **environment):
    """Run the command in a new process, after the Python statements in `before`."""
    program = f"import sys\n{before}\nfrom deepcluster_core.cli.app import app\napp()"
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=300)


def context(code_size=3, clusters=3, row_shape=(4,), uses_keras=True, **parts):
    model = Model(parts, {name: name for name in parts})
    return Context(model, row_shape, code_size, clusters, clusters, np.random.default_rng(0), uses_keras=uses_keras)


def array(tensor):
    from keras import ops

    return np.asarray(ops.convert_to_numpy(tensor))


def tensor(values, dtype="float32"):
    from keras import ops

    return ops.convert_to_tensor(np.asarray(values, dtype))


def batch(x, view=None, **columns):
    """All of `x` as one batch, with no augmentation."""
    import keras

    x = tensor(x)
    columns = {
        name: tensor(c, "float32" if np.asarray(c).dtype.kind == "f" else "int32") for name, c in columns.items()
    }
    view, seed = x if view is None else tensor(view), keras.random.SeedGenerator(0)
    return Batch(x, view, columns, seed, lambda indices: keras.ops.take(x, indices, axis=0), lambda rows: rows)


def survey(x, model, columns=None, progress=0.0, clusters=3):
    """A survey of rows that are their own codes."""
    x, rng = np.asarray(x, np.float32), np.random.default_rng(0)
    return Survey(x, model, columns or {}, progress, clusters, rng, lambda: x, lambda f: array(f(tensor(x))))

"""Every built-in passes the checks for plugin authors, and the checks catch what they are for."""

import sys

import keras
import numpy as np
import pandas as pd
import pytest
from keras import ops
from PIL import Image

from deepcluster_core import Augmentation, Encoder, Hints, Loss, Prior, Transform
from deepcluster_core.device.startup import choose_backend
from deepcluster_core.registry.catalogue import installed
from deepcluster_core.testing import check_components
from deepcluster_plugins.mlp import Mlp
from helpers import cells, customers, save_10x_folder, shared

HERE = {"backends": [choose_backend()]}  # .ci/run repeats this file on the other backend
BUILT_IN = {
    name: entry.item
    for name, [entry] in sorted(installed().components.items())
    if entry.item.__module__.startswith("deepcluster_plugins")
}


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_conforms(tmp_path, name, request):
    spec, x = BUILT_IN[name], None
    paths = {
        "array": "x.npy",
        "table": "x.csv",
        "images": "x.png",
        "texts": "x.txt",
        "series": "x.npy",
        "counts": "10x",
    }
    paths["table_parts"] = "parts"
    (tmp_path / "parts").mkdir()
    customers().to_csv("parts/1.csv")
    save_10x_folder("10x", cells(20)[0])
    np.save("x.npy", np.eye(3))
    customers().to_csv("x.csv")
    Image.new("L", (4, 4)).save("x.png")
    (tmp_path / "x.txt").write_text("some words")
    if name in {"mnist", "fashion_mnist", "kmnist", "usps", "cifar10"}:
        shared(f"{name}/{next(iter(spec.checksums))}")
    if name in {"keras_encoder", "keras_decoder"}:
        sizes = (64, 10) if name == "keras_encoder" else (10, 64)
        spec = spec(model=keras.Sequential([keras.Input(sizes[:1]), keras.layers.Dense(sizes[1])]))
    side = Hints([(row, row % 3) for row in range(9)], [(9, 12, True), (9, 10, False)]).as_side(60)
    if "backbones" in spec.__module__:
        request.getfixturevalue("backbones")
        x = np.random.default_rng(0).random((3, 20, 20))
    if name in {"sentence_embedding", "text_features"}:
        spec, x = spec(columns=["text"]), pd.DataFrame({"text": ["one", "two words", "and some more"]})
    if name == "log_counts":
        x = cells(40)[0]
    parts = {"encoder": Mlp(hidden=[8])} if name not in {"conv_mirror", "variational_bound"} else {}
    if name == "rbm_stack":
        spec = spec(unbounded_rate=0.01)
    check_components(
        spec(path=paths[name]) if name in paths else spec, x=x, parts=parts, side=side if "hint" in name else {}, **HERE
    )


def loss(values):
    return type(
        "Faulty",
        (Loss,),
        {"__doc__": "Faulty.", "__module__": __name__, "name": "faulty", "values": lambda _, *a: values(*a)},
    )


class Unseeded(Encoder):
    """Forgets to seed its weights."""

    name = "unseeded"

    def build(self, context):
        return keras.Sequential([keras.Input(context.row_shape), keras.layers.Flatten(), keras.layers.Dense(2)])


class Forgetful(Prior):
    """Keeps what it learns outside its weights."""

    name = "forgetful"
    provides = frozenset({"fit"})

    def build(self, context):
        class Layer(keras.Layer):
            scale = 0.0

            def fit(self, codes, labels):
                self.scale = 9.0

            def probabilities(self, z):
                return ops.softmax(self.scale * z[:, :3])

        return Layer()


class Peeking(Transform):
    """Centres each chunk by its own mean."""

    name = "peeking"

    def fit(self, x, labels):
        return {}

    def apply(self, x, state):
        return x - x.mean(axis=0)


class Global(Augmentation):
    """Draws from NumPy's global state."""

    name = "global"

    def apply(self, x, seed):
        return x + np.random.random()


@pytest.mark.parametrize(
    ("component", "advice"),
    [
        (loss(lambda model, batch: ops.sum(batch.codes(model))), "one per row"),
        (loss(lambda model, batch: ops.sqrt(0 * batch.codes(model)[:, 0])), "gradient is not finite"),
        (loss(lambda model, batch: ops.stop_gradient(batch.codes(model)[:, 0])), "no gradient"),
        (loss(lambda model, batch: model.decoder(batch.codes(model))), "'needs' returns a Need"),
        (loss(lambda model, batch: (z := batch.codes(model)[:, 0]) * (1 if z[0] > 0 else 2)), "no 'if' on a tensor"),
        (Unseeded, r"context.seed\(\)"),
        (Forgetful, "holds only weights"),
        (Peeking, "must not depend on the other rows"),
        (Global, "Pass 'seed'"),
    ],
    ids=range(9),
)
def test_a_fault_is_caught_with_advice(component, advice):
    with pytest.raises(AssertionError, match=advice):
        check_components(component, parts={"encoder": Mlp(hidden=[])}, **HERE)


def test_the_other_backend_is_tried_in_its_own_process(tmp_path, monkeypatch):
    (tmp_path / "one_backend.py").write_text(
        f'''
from deepcluster_core import Augmentation

class Picky(Augmentation):
    """Works on one backend."""
    name = "picky"
    def apply(self, x, seed):
        import keras
        return x + {{"{choose_backend()}": 0}}[keras.backend.backend()]
'''
    )
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(AssertionError, match="With KERAS_BACKEND="):
        check_components(__import__("one_backend").Picky)
    del sys.modules["one_backend"]

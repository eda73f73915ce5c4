import os
import stat
import sys
from pathlib import Path

import numpy as np
import pytest

from deepcluster_core import DeepClusterer, Transform, register
from deepcluster_core.data import feature_cache, rows
from deepcluster_core.data.preprocessing import Preprocessor
from helpers import blobs, cli, fit, process

X, Y = blobs()
COMPUTED = []


class Slow(Transform):
    """Counts the rows that it computes."""

    name = "slow"
    costly = True

    factor: float = 1.0

    def fit(self, x, labels):
        return {"shift": np.array(float(os.environ.get("SHIFT", 0)))}

    def depends_on(self, state):
        return [os.environ.get("MODEL", "")]

    def apply(self, x, state):
        if sum(COMPUTED) >= int(os.environ.get("INTERRUPT_AT", 10**9)):
            raise KeyboardInterrupt
        COMPUTED.append(len(x))
        return self.factor * x + state["shift"]


def computed(x=X, **options):
    """Return how many rows a fit computes."""
    COMPUTED.clear()
    _, result = Preprocessor(x, use_cache=True).fit([Slow(**options)])
    assert np.array_equal(result, options.get("factor", 1) * x + float(os.environ.get("SHIFT", 0)))
    return sum(COMPUTED)


def kept():
    return sorted(Path(os.environ["DCLUSTER_CACHE"]).rglob("*.npz"))


@pytest.mark.usefixtures("own_registry")
def test_another_k_a_sweep_and_an_estimator_compute_nothing_again():
    register(Slow)
    np.savez("x.npz", x=X, y=Y)
    COMPUTED.clear()
    settings = "--set=preprocess=[slow]", "--set=report=false"
    first, again = fit("x.npz", "-k3", *settings), fit("x.npz", "-k3", *settings)
    assert again.weights() == first.weights() and "240 rows came from" in again.output
    assert cli("sweep", "default_table", "--data=x.npz", "--grid=clusters=2,4", *settings).exit_code == 0
    DeepClusterer(5, settings={"preprocess": ["slow"]}).fit(X)
    assert sum(COMPUTED) == len(X)


def test_whatever_decides_the_features_is_in_the_key(monkeypatch):
    assert [computed(), computed(), computed(factor=2), computed(X + np.eye(240, 8, dtype="f4"))] == [240, 0, 240, 240]
    for name in "SHIFT", "MODEL":
        monkeypatch.setenv(name, "5")
        assert [computed(), computed()] == [240, 0]


def test_a_changed_plugin_file_computes_again():
    np.save("x.npy", X)
    source = """
from deepcluster_core import Transform

class Mine(Transform):
    name = "mine"
    costly = True

    def fit(self, x, labels):
        return {}

    def apply(self, x, state):
        return %d * x
"""
    for out, factor in enumerate([2, 3]):
        Path("mine.py").write_text(source % factor)
        settings = "--plugin=mine.py", "--set=preprocess=[mine]", "--set=report=false"
        assert process("fit", "x.npy", "-k3", *settings, f"--out={out}", PYTHONDONTWRITEBYTECODE="1").returncode == 0
        assert np.array_equal(np.load(f"{out}/embeddings.npy"), factor * X)


def test_an_interrupted_transform_goes_on_where_it_stopped(monkeypatch):
    monkeypatch.setattr(rows, "CHUNK_ROWS", 40)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setenv("INTERRUPT_AT", "160")
        computed()
    assert computed() == 80


@pytest.mark.parametrize("damage", [lambda data: data[:99], lambda data: data[:500] + bytes(40) + data[540:]])
def test_a_damaged_file_is_computed_again(damage):
    computed()
    [path] = kept()
    path.write_bytes(damage(path.read_bytes()))
    assert [computed(), computed()] == [240, 0]


@pytest.mark.parametrize("place", ["off", "a file"])
def test_it_can_be_turned_off_and_need_not_be_writable(monkeypatch, place):
    Path("a file").touch()
    monkeypatch.setenv("DCLUSTER_CACHE", place)
    assert [computed(), computed()] == [240, 240] and os.listdir() == ["a file"]


def test_the_longest_unused_go_first_and_other_files_stay(monkeypatch):
    monkeypatch.setattr(feature_cache, "MAX_BYTES", 2.5 * X.nbytes)
    computed(factor=1), computed(factor=2)
    for path in kept():
        os.utime(path, (0, 0))
    theirs = kept()[0].with_name("notes.txt")
    theirs.write_bytes(bytes(10 * X.nbytes))
    assert [computed(factor=factor) for factor in (1, 3, 1, 3, 2)] == [0, 240, 0, 0, 240]
    assert len(kept()) == 2 and theirs.exists()


@pytest.mark.skipif(sys.platform == "win32", reason="checks POSIX permissions")
def test_only_the_user_can_read_it():
    computed()
    assert [stat.S_IMODE(path.stat().st_mode) for path in (kept()[0], kept()[0].parent)] == [0o600, 0o700]


def test_a_changed_base_class_computes_again(tmp_path, monkeypatch):
    Path("their_base.py").write_text("from deepcluster_core import Transform\nclass Base(Transform): ...")
    monkeypatch.syspath_prepend(tmp_path)
    child = type("Child", (Slow, __import__("their_base").Base), {"__module__": __name__})
    before = feature_cache.FeatureCache(child(), {}).key
    Path("their_base.py").write_text("# edited")
    assert None is not before != feature_cache.FeatureCache(child(), {}).key

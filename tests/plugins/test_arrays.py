from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from deepcluster_core import InputError
from deepcluster_plugins.arrays import Array

X, Y = np.arange(12.0).reshape(4, 3), np.array([2, 0, 1, 1])


def read(name="a.npz", **options):
    return Array(path=name, **options).load()


@pytest.mark.parametrize(
    "arrays",
    [{"x": X, "y": Y}, {"X": np.asfortranarray(X), "Y": Y[:, None]}, {"x": X.astype(">f2"), "y": np.eye(3)[Y], "z": Y}],
    ids=["plain", "capitals and a column", "big-endian and one-hot"],
)
def test_the_usual_ways_of_saving_read_alike(arrays):
    np.savez_compressed("a.npz", **arrays)
    assert (read().x.tolist(), read().labels.tolist()) == (X.tolist(), Y.tolist())


def test_a_lone_array_and_a_sparse_matrix_are_the_rows():
    np.savez("a.npz", X)
    sparse.save_npz("b.npz", sparse.csr_array(X))
    assert read().x.tolist() == read("b.npz").x.toarray().tolist() == X.tolist()


def test_a_npy_is_mapped_and_not_copied():
    np.save("a.npy", X)
    assert not read("a.npy").x.flags.writeable


@pytest.mark.parametrize(
    ("save", "options", "expected"),
    [
        (lambda: np.savez("a.npz", X, Y), {}, "arr_0, arr_1"),
        (lambda: np.savez("a.npz", x=X, y=Y.astype(object)), {}, "Python objects"),
        (lambda: np.savez("a.npz", x=X, y=X), {"label": "y"}, "one value per row"),
        (lambda: np.savez("a.npz", x=X), {"label": 3}, "no column 3"),
        (lambda: np.savez("a.npz", x=X), {"label": "kind"}, "no array 'kind'"),
        (lambda: Path("a.npz").write_text("1,2,3\n4,5,6\n"), {}, "not written by numpy"),
        (lambda: Path("a.npz").touch(), {}, "damaged"),
    ],
)
def test_what_is_unclear_or_unsafe_is_refused(save, options, expected):
    save()
    with pytest.raises(InputError, match=expected):
        read(**options)

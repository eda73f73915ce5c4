"""HDF5 and MATLAB files."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy import io, sparse

from deepcluster_core import InputError, dense
from deepcluster_core.recipe.sources import source_for
from deepcluster_core.registry.catalogue import installed
from deepcluster_plugins.arrays import Array
from helpers import blobs, cli, fit, shared, table

X, Y = blobs(30)


def hdf5(path, matlab=False, **arrays):
    with h5py.File(path, "w", userblock_size=512 if matlab else 0) as file:
        for name, values in arrays.items():
            file[name] = values.T if matlab else values
            file[name].attrs.update({"MATLAB_class": "double"} if matlab else {})


SAVED = {
    "a.h5": lambda path: hdf5(path, data=X, labels=Y),
    "b.hdf5": lambda path: hdf5(path, pixels=X, y=Y.astype("S1")),
    "split.h5": lambda path: hdf5(path, **{"train/x": X[:20], "test/x": X[20:], "train/y": Y[:20], "test/y": Y[20:]}),
    "c.mat": lambda path: io.savemat(path, {"fea": X, "gnd": Y[:, None], "note": "text"}),
    "columns.mat": lambda path: io.savemat(path, {"X": X.T, "Y": Y}),
    "one-hot.mat": lambda path: io.savemat(path, {"X": X.T, "Y": sparse.csc_array(np.eye(3)[Y].T)}),
    "cells.mat": lambda path: io.savemat(path, {"X": X, "Y": Y.astype(str).astype(object)}),
    "two names.h5": lambda path: hdf5(path, x=X, y=Y, labels=Y + 1),
    "sparse.mat": lambda path: io.savemat(path, {"X": sparse.csc_array(X), "Y": Y}),
    "v73.mat": lambda path: hdf5(path, matlab=True, X=X, Y=Y[:, None]),
}


@pytest.mark.parametrize("path", SAVED)
def test_each_form_gives_the_same_rows_and_labels(path):
    SAVED[path](path)
    source = source_for(path, [], installed())
    dataset = source.load()
    assert (dense(dataset.x) == X).all() and dataset.labels.astype(int).tolist() == Y.tolist()
    assert (dense(source.load(dataset.layout).x) == X).all()
    assert (dataset.test is not None and dataset.test.sum() == 10) == (path == "split.h5")


def test_new_rows_in_columns_need_no_labels():
    SAVED["columns.mat"]("columns.mat")
    run = fit("columns.mat", "-k3", "--set=report=false")
    io.savemat("new.mat", {"X": X.T})
    assert cli("predict", run.folder, "new.mat").exit_code == 0 and table("predictions.csv") == run.assignments


def test_unclear_linked_and_damaged_files_are_refused():
    hdf5("two.h5", a=X, b=X + 1)
    with pytest.raises(InputError, match=r"data\.rows=NAME"):
        Array(path="two.h5").load()
    assert (Array(path="two.h5", rows="b").load().x == X + 1).all()
    with h5py.File("link.h5", "w") as file:
        file["x"] = h5py.ExternalLink("two.h5", "a")
    with pytest.raises(InputError, match="none of numbers"):
        Array(path="link.h5").load()
    for name in "a.h5", "c.mat":
        SAVED[name](name)
        Path(name).write_bytes(Path(name).read_bytes()[:400])
        assert "damaged" in cli("fit", name, "-k2").output


def test_the_usual_file_of_usps():
    dataset = Array(path=str(shared("usps/usps.h5"))).load()
    assert dataset.x.shape == (9_298, 256) and dataset.test.sum() == 2_007 and dataset.labels.max() == 9

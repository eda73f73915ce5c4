"""AnnData's format. It is written with h5py, which also reads it here."""

import shutil
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd

from deepcluster_core import files
from deepcluster_core.data.rows import form_of
from deepcluster_core.runs.export.rows import Clustered
from deepcluster_core.runs.export.tables import typed

VERSIONS = {"anndata": "0.1.0", "csr_matrix": "0.1.0", "dict": "0.1.0"}
EMBEDDING = "X_dcluster"


def write_h5ad(clustered: Clustered, out: Path) -> str:
    """Add the result to `obs`, and the embeddings to `obsm`: in a copy of the user's .h5ad, or else in a new one."""
    with files.whole(out) as partial:
        is_a_copy = _has_obs(clustered.path)
        if is_a_copy:
            shutil.copyfile(str(clustered.path), partial)
        with h5py.File(partial, "a" if is_a_copy else "w") as file:
            if not is_a_copy:
                _write_data(file, clustered)
            rows = pd.RangeIndex(len(clustered.codes))
            results = clustered.results_for(pd.DataFrame(index=rows, columns=list(file["obs"])))
            if not clustered.predictor.classes:
                results = results.astype({results.columns[0]: "category"})  # so that scanpy colours by it
            _add_columns(file["obs"], results)

            embeddings = file.get("obsm") or _marked(file.require_group("obsm"), "dict")
            embeddings.pop(EMBEDDING, None)
            _write_array(embeddings, EMBEDDING, clustered.codes)
    return f"{len(clustered.codes):,} row(s)"


def _has_obs(path: Path | None) -> bool:
    if path is None or not (path.is_file() and h5py.is_hdf5(path)):
        return False
    with h5py.File(path) as file:
        return isinstance(file.get("obs"), h5py.Group) and file["obs"].attrs.get("encoding-version") == "0.2.0"


def _write_data(file: h5py.File, clustered: Clustered) -> None:
    """Numeric rows become X. A table's columns go to `obs`."""
    dataset, x = clustered.dataset, clustered.dataset.x
    _marked(file, "anndata")
    obs = _new_frame(file, "obs", dataset.ids or range(x.shape[0]))
    if form_of(x) == "table":
        _add_columns(obs, typed(clustered.own_rows(), clustered))
        _new_frame(file, "var", [])
        return

    beside = {
        name: column for name, column in {**dataset.side, "label": dataset.labels}.items() if np.ndim(column) == 1
    }
    _add_columns(obs, pd.DataFrame(beside))
    x = x.reshape(x.shape[0], -1)
    _new_frame(
        file, "var", dataset.feature_names if dataset.x.ndim == 2 and dataset.feature_names else range(x.shape[1])
    )
    if form_of(x) == "array":
        _write_array(file, "X", x)
        return
    matrix = _marked(file.create_group("X"), "csr_matrix")
    matrix.attrs["shape"] = x.shape
    for name in "data", "indices", "indptr":
        matrix[name] = getattr(x, name)


def _new_frame(file: h5py.File, name: str, index: Any) -> h5py.Group:
    frame = _marked(file.create_group(name), "dataframe")
    frame.attrs.update({"_index": "_index", "column-order": np.array([], h5py.string_dtype())})
    _write_array(frame, "_index", np.array([str(one) for one in index], object))
    return frame


def _add_columns(frame: h5py.Group, table: pd.DataFrame) -> None:
    order = list(frame.attrs["column-order"])
    for name, column in table.items():
        key = str(name).replace("/", "\N{DIVISION SLASH}")  # HDF5 would take it for a path
        order.append(key)
        if column.dtype.kind in "biuf":
            _write_array(frame, key, column.to_numpy(float, na_value=np.nan) if column.hasnans else column.to_numpy())
            continue
        places, categories = pd.factorize(column if column.dtype == "category" else column.astype("str"), sort=True)
        group = _marked(frame.create_group(key), "categorical")
        group.attrs["ordered"] = False
        _write_array(group, "codes", places.astype(np.int32))
        _write_array(group, "categories", np.array([str(one).replace("\0", "") for one in categories], object))
    frame.attrs["column-order"] = np.array(order, h5py.string_dtype())


def _write_array(group: h5py.Group, name: str, values: np.ndarray) -> None:
    is_text = values.dtype == object
    dataset = group.create_dataset(name, data=values, dtype=h5py.string_dtype() if is_text else None)
    _marked(dataset, "string-array" if is_text else "array")


def _marked(node: Any, encoding: str) -> Any:
    node.attrs.update({"encoding-type": encoding, "encoding-version": VERSIONS.get(encoding, "0.2.0")})
    return node

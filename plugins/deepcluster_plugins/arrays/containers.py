"""HDF5 and MATLAB files, as arrays under the names and in the order of an .npz file."""

import logging
import math
import re
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from scipy import io, sparse

from deepcluster_core import InputError, check_size, dense, form_of

from .source import Array

log = logging.getLogger("deepcluster")

ROW_NAMES = "x", "data", "fea", "features", "images"
LABEL_NAMES = "y", "labels", "label", "target", "targets", "gnd", "gt", "truelabel"


def read_container(source: Array, row_shape: tuple[int, ...] | None) -> tuple[dict[str, Any], np.ndarray | None]:
    """Return the arrays, with the rows as "x", and which rows are a test split."""
    path = Path(str(source.path))
    if not h5py.is_hdf5(path):
        return _arranged(_matlab_arrays(path), source, row_shape)
    with h5py.File(path, "r") as file:
        return _arranged(_hdf5_arrays(file), source, row_shape)


def _matlab_arrays(path: Path) -> dict[str, Any]:
    try:
        for _, shape, kind in io.whosmat(path):
            check_size((1, 1) if kind == "sparse" else (math.ceil(math.prod(shape) / 1_000), 1_000))
        arrays = io.loadmat(path, spmatrix=False)
    except (io.matlab.MatReadError, TypeError, IndexError) as error:
        raise ValueError(error) from None
    found = {name: _as_texts(array) for name, array in arrays.items() if hasattr(array, "dtype")}
    return {name: array for name, array in found.items() if array.dtype.kind in "biuf" or _are_texts(array)}


def _as_texts(array: Any) -> Any:
    """Unpack a cell array of strings."""
    is_of_strings = array.dtype == object and all(
        getattr(cell, "dtype", array.dtype).kind == "U" for cell in array.flat
    )
    return np.array(["".join(cell.flat) for cell in array.flat]) if is_of_strings else array


def _are_texts(array: Any) -> bool:
    return array.dtype.kind == "U" and array.size > 1


def _hdf5_arrays(file: h5py.File) -> dict[str, Any]:
    """Arrays are not read yet. Links to other files are not followed."""
    found = {}

    def visit(name: str, node: Any) -> None:
        is_own = isinstance(node, h5py.Dataset) and not (node.external or node.is_virtual)
        if is_own and node.shape and not name.startswith("#") and h5py.check_ref_dtype(node.dtype) is None:
            found[name] = node
        if "MATLAB_sparse" in node.attrs:
            raise InputError(
                f"'{name}' is a sparse matrix in MATLAB's format 7.3. Save the file with: save(FILE, '-v7')"
            )

    file.visititems(visit)
    return found


def _arranged(
    found: dict[str, Any], source: Array, row_shape: tuple[int, ...] | None
) -> tuple[dict[str, Any], np.ndarray | None]:
    shared = [name.removeprefix("train/") for name in found if name.startswith("train/")]
    shared = [name for name in shared if f"test/{name}" in found]
    names = [*shared, *found] if source.rows else shared or list(found)

    def values(name: str) -> Any:
        if name not in names:
            raise InputError(f"{source.path} has no array '{name}', only: {', '.join(names)}.")
        return (
            _read(found[name])
            if name in found
            else np.concatenate([_read(found[f"{part}/{name}"]) for part in ("train", "test")])
        )

    rows = source.rows or _rows_name(names, source)
    folder = rows[: rows.rfind("/") + 1]
    beside = [name for name in names if name.removeprefix(folder).lower() in LABEL_NAMES and name.startswith(folder)]
    beside.sort(key=lambda name: LABEL_NAMES.index(name.removeprefix(folder).lower()))
    wanted = [name for name in (source.label, source.id, *source.side) if isinstance(name, str)]
    arrays = {name: dense(values(name)).squeeze() for name in wanted if row_shape is None or name in names}
    if beside and not isinstance(source.label, str):
        arrays["y"] = dense(values(beside[0])).squeeze()
    used = {rows, *wanted, *(beside[:1] if "y" in arrays else ())}
    if row_shape is None and (
        others := [name for name in found if not used & {name, re.sub("^(train|test)/", "", name)}]
    ):
        log.info(f"The arrays {', '.join(sorted(used))} are read. These are left out: {', '.join(others[:10])}")

    x = values(rows)
    arrays = {name: _classes_of(array, x.shape) for name, array in arrays.items()}
    count = next((len(array) for array in arrays.values() if array.ndim == 1), None)
    arrays["x"] = _rows_first(x, count, row_shape)
    test = None if rows in found else np.arange(arrays["x"].shape[0]) >= len(found[f"train/{rows}"])
    return arrays, test


def _rows_name(names: list[str], source: Array) -> str:
    usual = [name for name in names if name.lower() in ROW_NAMES]
    fitting = usual or [name for name in names if name.lower() not in LABEL_NAMES]
    if len(fitting) != 1:
        raise InputError(
            f"{source.path} holds the arrays {', '.join(names[:20]) or '(none of numbers)'}, so it is unclear which "
            "has the rows. Name it: --set data.rows=NAME"
        )
    return fitting[0]


def _read(array: Any) -> Any:
    if sparse.issparse(array):
        return sparse.csr_array(array)
    if not isinstance(array, h5py.Dataset):
        return array
    check_size((math.ceil(array.size / 1_000), 1_000), array.dtype.itemsize)
    if h5py.check_string_dtype(array.dtype):
        return array.asstr()[()]
    return array[()].T if "MATLAB_class" in array.attrs else array[()]  # MATLAB writes its axes in reverse


def _classes_of(array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """One-hot labels may have a row or a column for each row of the data."""
    if array.ndim == 2 and array.dtype.kind != "U" and np.isin(array, (0, 1)).all():
        for axis in 1, 0:
            if (array.sum(axis=axis) == 1).all() and array.shape[1 - axis] in (shape[0], shape[-1]):
                return array.argmax(axis=axis)
    return array


def _rows_first(x: Any, count: int | None, row_shape: tuple[int, ...] | None) -> Any:
    """MATLAB's users often keep a row in each column, and Torch's the channels before the pixels."""
    has_rows_last = x.shape[0] != count and x.shape[-1] == count
    if count is None and row_shape is not None:
        has_rows_last = math.prod(x.shape[1:]) != math.prod(row_shape) == math.prod(x.shape[:-1])
    if has_rows_last:
        log.info("The rows run along the array's last axis.")
        x = sparse.csr_array(x.T) if form_of(x) == "sparse" else np.moveaxis(x, -1, 0)
    if x.ndim == 4 and x.shape[1] in {1, 3} and x.shape[3] > 4:
        x = np.moveaxis(x, 1, -1)
    return x if form_of(x) == "sparse" else np.ascontiguousarray(x)

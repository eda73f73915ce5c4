"""From a file of arrays to a data set. Pickled objects are never loaded."""

import logging
import math
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from deepcluster_core import Dataset, InputError, as_text, check_size, chunks, collected, dense, form_of

from .source import Array

log = logging.getLogger("deepcluster")

MAX_UNPACKED_BYTES = 2**34
SPARSE_BYTES = 1 / 16  # so that the empty cells of a sparse matrix count for little
Column = str | int | None


def read(source: Array, row_shape: tuple[int, ...] | None) -> Dataset:
    """Read the rows. For a saved run's `row_shape`, labels and side columns are not needed and may be absent."""
    path = Path(str(source.path))
    try:
        if path.suffix.lower() not in {".npy", ".npz"}:
            from .containers import read_container

            arrays, test = read_container(source, row_shape)
            return replace(_assemble(arrays, source.model_copy(update={"rows": "x"}), row_shape), test=test)
        if not zipfile.is_zipfile(path):
            return _assemble({"x": np.lib.format.open_memmap(path, "r")}, source, row_shape)
        with np.load(path) as archive:
            size = sum(member.file_size for member in archive.zip.infolist())
            if size > MAX_UNPACKED_BYTES:
                raise InputError(f"{path} unpacks to {size:,} bytes, and the limit is {MAX_UNPACKED_BYTES:,}.")
            return _assemble(archive, source, row_shape)
    except InputError:
        raise
    except (OSError, EOFError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        if "object" in str(error).lower():
            raise InputError(
                f"{path} holds Python objects, and loading those could run code. "
                "Save rows with x.astype('float32'), and text labels with y.astype(str)."
            ) from None
        maker = "numpy.save or numpy.savez" if path.suffix.lower() in {".npy", ".npz"} else "HDF5 or MATLAB"
        raise InputError(f"{path} is damaged, or was not written by {maker} ({error}).") from None


def _assemble(arrays: Mapping[str, np.ndarray], source: Array, row_shape: tuple[int, ...] | None) -> Dataset:
    path, label, id_column = Path(str(source.path)), source.label, source.id
    x = _rows(arrays, source.rows, path)
    if row_shape is not None:
        label, id_column = _present(arrays, x, math.prod(row_shape), label, id_column)
    elif label is None:
        label = _usual_label(arrays, x, id_column, path)
    labels, ids = (_column(arrays, x, column, path) for column in (label, id_column))
    if positions := [column for column in (label, id_column) if isinstance(column, int)]:
        kept = np.delete(np.arange(x.shape[1]), positions)
        x = x[:, kept] if form_of(x) == "sparse" else collected((x[rows, kept] for rows in chunks(x)), len(x))
    side = [name for name in source.side if row_shape is None or name in arrays]
    side_columns = _side_columns(arrays, side, label, path)
    names = None if ids is None else [as_text(value) for value in ids]
    return Dataset(x, labels, names, kind=source.holds, side=side_columns)


def _side_columns(
    arrays: Mapping[str, np.ndarray], names: list[str], label: Column, path: Path
) -> dict[str, np.ndarray]:
    for name in names:
        if name not in arrays:
            raise InputError(f"data.side: {path} has no array '{name}', only: {', '.join(arrays)}.")
        if name == label:
            raise InputError(f"'{name}' holds the labels, so it cannot be a side column too.")
    return {name: arrays[name] for name in names}


def _usual_label(arrays: Mapping[str, np.ndarray], x: np.ndarray, id_column: Column, path: Path) -> Column:
    """Return "y" if the file has it and it can be labels. A clustering goes on without."""
    label = next((name for name in arrays if name.lower() == "y"), None)
    try:
        _column(arrays, x, label, path)
    except InputError as error:
        log.warning(f"{error} It is not used.")
        return None
    unused = [name for name in arrays if name.lower() != "x" and name != id_column]
    if label is None and 0 < len(unused) < len(arrays):
        log.info(f"{path.name} has no 'y'. To take labels from {' or '.join(unused)}, name it with --label.")
    return label


def _present(
    arrays: Mapping[str, np.ndarray], x: np.ndarray, features: int, label: Column, id_column: Column
) -> tuple[Column, Column]:
    """Return those of a run's label and id columns that have to be taken from new rows."""
    extra = math.prod(x.shape[1:]) - features
    if extra == 1 and isinstance(label, int) and isinstance(id_column, int):
        raise InputError("The rows have one column besides the features. Say which it is, with --id or --label.")
    has_id = id_column in arrays if isinstance(id_column, str) else extra > 0
    has_label = isinstance(label, int) and extra > 0
    return (label if has_label else None), (id_column if has_id else None)


def _rows(arrays: Mapping[str, np.ndarray], name: str | None, path: Path) -> np.ndarray:
    if name is not None:
        if name not in arrays:
            raise InputError(f"data.rows: {path} has no array '{name}', only: {', '.join(arrays)}.")
        return arrays[name]
    if {"format", "shape", "data"} <= set(arrays):
        from scipy.sparse import csr_array, load_npz

        check_size(arrays["shape"].tolist(), bytes_each=SPARSE_BYTES)
        rows = csr_array(load_npz(path))
        rows.check_format()
        return rows
    names = [name for name in arrays if name.lower() == "x"] or list(arrays)
    if len(names) != 1:
        raise InputError(
            f"{path} holds the arrays {', '.join(arrays) or '(none)'}, so it is unclear which has the rows. "
            "Name it with --set data.rows=NAME, or save it with numpy.savez(FILE, x=rows, y=labels); y is optional."
        )
    return np.asarray(arrays[names[0]])


def _column(arrays: Mapping[str, np.ndarray], x: np.ndarray, column: Column, path: Path) -> np.ndarray | None:
    if column is None:
        return None
    if isinstance(column, int):
        if x.ndim != 2 or not -x.shape[1] <= column < x.shape[1]:
            raise InputError(f"The rows of {path} have the shape {x.shape[1:]}, so there is no column {column}.")
        return dense(x[:, [column]]).ravel()
    if column not in arrays:
        raise InputError(f"{path} has no array '{column}', only: {', '.join(arrays)}. A column goes by its position.")
    values = arrays[column]
    if _is_one_hot(values):  # as Keras users keep labels
        return values.argmax(axis=1)
    if values.size != max(values.shape, default=0):
        raise InputError(f"'{column}' in {path} has the shape {values.shape}, but it should hold one value per row.")
    return values.ravel()


def _is_one_hot(values: np.ndarray) -> bool:
    is_a_matrix = values.ndim == 2 and values.shape[1] > 1
    return bool(is_a_matrix and np.isin(values, (0, 1)).all() and (values.sum(axis=1) == 1).all())

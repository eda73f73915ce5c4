"""AnnData's .h5ad, and the two forms in which 10x Genomics' Cell Ranger writes counts."""

import functools
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from deepcluster_core import InputError, as_text, check_size, chunks, suggest

from .cells import PEEKED_VALUES, Cells, are_whole

log = logging.getLogger("deepcluster")

MAX_STORED_VALUES = 2**31 - 1
GENES = "Gene Expression"


def read_h5ad(file: Any, layer: str | None) -> Cells:
    """Read the raw counts if the file has any, and otherwise X."""
    matrices = {name: file[name] for name in ("X", "raw/X") if name in file}
    matrices |= {f"layers/{name}": matrix for name, matrix in file.get("layers", {}).items()}
    if not matrices or not hasattr(file.get("obs"), "keys"):
        raise InputError(
            f"{file.filename} has no matrix, or is from an AnnData before 0.7. Save it again with AnnData."
        )
    name = _named_matrix(matrices, layer) if layer else _likeliest_matrix(matrices)
    if name != "X":
        log.info(f"The counts are read from {name}. To choose another: --set data.layer=NAME")
    obs, var = file["obs"], file["raw/var" if name == "raw/X" else "var"]
    columns = {key: functools.partial(_column, obs, key) for key in obs if not key.startswith("_")}
    return Cells(_matrix(matrices[name]), _texts(_index(var)), _texts(_index(obs)), columns)


def read_10x_h5(file: Any) -> Cells:
    """Read the file of Cell Ranger 3 and later, or an older one with a single genome."""
    groups = [group for group in file.values() if hasattr(group, "keys") and "barcodes" in group]
    if len(groups) != 1:
        raise InputError(f"{file.filename} is neither an .h5ad file nor a 10x matrix of one genome.")
    [group] = groups
    genes, cells = group["shape"][()]
    x = _compressed(group, sparse.csr_array, (cells, genes))
    barcodes = _texts(group["barcodes"][()])
    if "features" not in group:
        return Cells(x, _texts(group["gene_names"][()]), barcodes)
    features = group["features"]
    return _only_genes(x, _texts(features["name"][()]), _texts(features["feature_type"][()]), barcodes)


def read_10x_folder(matrix: Path) -> Cells:
    """Read matrix.mtx, and the lists of genes and barcodes beside it. All three may be gzipped, or share a prefix."""
    from scipy.io import mminfo, mmread

    features, barcodes = _list_beside(matrix, "features", "genes"), _list_beside(matrix, "barcodes")
    genes, cells, stored = mminfo(matrix)[:3]
    _check_limits((cells, genes), stored)
    if (genes, cells) != (len(features), len(barcodes)):
        raise InputError(
            f"{matrix} has {genes:,} genes x {cells:,} cells, but the lists beside it have "
            f"{len(features):,} genes and {len(barcodes):,} barcodes."
        )
    x = sparse.csr_array(mmread(matrix).T, dtype=np.float32)
    names = features[min(1, features.shape[1] - 1)].tolist()
    types = features[2].tolist() if features.shape[1] > 2 else []
    return _only_genes(x, names, types, barcodes[0].tolist())


def _list_beside(matrix: Path, *names: str) -> pd.DataFrame:
    prefix = matrix.name.partition("matrix.mtx")[0]
    for name in names:
        for path in matrix.with_name(f"{prefix}{name}.tsv.gz"), matrix.with_name(f"{prefix}{name}.tsv"):
            if path.is_file():
                return pd.read_csv(path, sep="\t", header=None, dtype=str, keep_default_na=False)
    raise InputError(f"{matrix.parent} has {matrix.name}, but no {prefix}{names[0]}.tsv beside it.")


def _only_genes(x: Any, names: list[str], types: Sequence[str], barcodes: list[str]) -> Cells:
    """Antibodies and guides are counted on other scales."""
    is_gene = np.array(types) == GENES
    if is_gene.all() or not is_gene.any():
        return Cells(x, names, barcodes)
    log.info(f"{np.sum(~is_gene):,} features are not of the type '{GENES}', and are left out.")
    return Cells(x[:, is_gene], np.array(names)[is_gene].tolist(), barcodes)


def _named_matrix(matrices: dict[str, Any], layer: str) -> str:
    by_short_name = {name.removeprefix("layers/").removesuffix("/X"): name for name in matrices}
    if layer not in by_short_name:
        raise InputError(f"The file has no layer '{layer}'. {suggest(layer, by_short_name)}")
    return by_short_name[layer]


def _likeliest_matrix(matrices: dict[str, Any]) -> str:
    """Other layers of whole numbers, such as spliced counts, are only a part of a cell's."""
    usual = [name for name in ("X", *sorted(matrices), "raw/X") if name in matrices]
    usual = [name for name in usual if not name.startswith("layers/") or "count" in name or "raw" in name]
    peeked = {name: _first_values(matrices[name]) for name in usual}
    raw = [name for name in usual if are_whole(peeked[name])]
    unscaled = [name for name in usual if peeked[name].min(initial=0) >= 0]
    return (raw or unscaled or usual or list(matrices))[0]


def _first_values(matrix: Any) -> np.ndarray:
    return matrix["data"][:PEEKED_VALUES] if hasattr(matrix, "keys") else matrix[:20].ravel()


def _matrix(stored: Any) -> Any:
    if not hasattr(stored, "keys"):
        _check_limits(stored.shape, 0)
        return sparse.csr_array(sparse.vstack([sparse.csr_array(stored[rows].astype("f4")) for rows in chunks(stored)]))
    form = sparse.csc_array if as_text(stored.attrs["encoding-type"]) == "csc_matrix" else sparse.csr_array
    return sparse.csr_array(_compressed(stored, form, tuple(stored.attrs["shape"])))


def _compressed(group: Any, form: Any, shape: tuple[int, ...]) -> Any:
    _check_limits(shape, len(group["data"]))
    indices, starts = (group[name].astype(np.int32)[()] for name in ("indices", "indptr"))
    x = form((group["data"].astype(np.float32)[()], indices, starts), shape=shape)
    x.check_format()  # a wrong index would read beyond the arrays
    return x


def _check_limits(shape: Sequence[int], stored: int) -> None:
    check_size([int(size) for size in shape], streamed=True)
    if stored > MAX_STORED_VALUES:
        raise InputError(f"The matrix has {stored:,} values that are not 0, and the limit is {MAX_STORED_VALUES:,}.")


def _index(frame: Any) -> np.ndarray:
    return _column(frame, as_text(frame.attrs.get("_index", "_index")))


def _column(frame: Any, name: str) -> np.ndarray:
    """Read a column of obs or var, with None for a gap."""
    stored = frame[name]
    if not hasattr(stored, "keys"):
        if name in frame.get("__categories", {}):  # as AnnData 0.7 wrote them
            return _categories(frame["__categories"][name][()], stored[()])
        return _decoded(stored[()])
    if "codes" in stored:
        return _categories(_column(stored, "categories"), stored["codes"][()])
    return np.where(stored["mask"][()], np.array(None), _decoded(stored["values"][()]))


def _categories(names: np.ndarray, codes: np.ndarray) -> np.ndarray:
    return np.array([*_decoded(names), None], dtype=object)[codes]  # a gap has the code -1


def _decoded(values: np.ndarray) -> np.ndarray:
    return np.array(_texts(values), dtype=object) if values.dtype.kind in "OS" else values


def _texts(values: np.ndarray) -> list[str]:
    return [as_text(value) for value in values]

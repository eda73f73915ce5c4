"""The source and its options."""

import zlib
from pathlib import Path
from typing import Any

import numpy as np

from deepcluster_core import Dataset, FileSource, InputError, Layout, as_text, suggest
from deepcluster_core.toolkit import by_feature_names, holds_cells

from .cells import Cells, made_distinct


class Counts(FileSource):
    """Counts of genes in cells: an .h5ad file, a 10x folder or a 10x .h5 file. They stay sparse.

    For a saved run, genes are matched by name.
    """

    name = "counts"

    label: str | None = None
    """The column of obs that has the labels."""
    id: str | None = None
    """The column of obs that has the ids. The default is the cells' barcodes."""
    batch: str | None = None
    """The column of obs that says which batch, donor or sample a cell is from. It becomes the side column 'batch'."""
    layer: str | None = None
    """The matrix to read: 'X', 'raw' or a layer's name. The default is one that holds raw counts, if there is one."""

    @classmethod
    def accepts(cls, path: Path) -> bool:
        """Go by the suffix, or by a folder's matrix.mtx."""
        if path.is_dir():
            return bool(_matrices_in(path))
        return path.suffix.lower() == ".h5ad" or (path.suffix.lower() == ".h5" and holds_cells(path))

    def kind_of_data(self) -> str:
        """They are counts."""
        return "counts"

    def load(self, expected: Layout | None = None) -> Dataset:
        """Return a sparse matrix of cells x genes."""
        path = Path(str(self.path))
        if self.batch is not None and self.batch == self.label:
            raise InputError(f"'{self.batch}' holds the labels, so it cannot be the batch too.")
        try:
            if path.is_dir():
                return self._dataset(_read_folder(path), expected)
            return self._from_hdf5(path, expected)
        except InputError:
            raise
        except (OSError, EOFError, ValueError, KeyError, TypeError, zlib.error) as error:
            raise InputError(f"{path} is damaged, or is not a file of counts ({error}).") from None

    def own_rows(self, dataset: Dataset) -> Any:
        """Return the `obs` of an .h5ad file."""
        import h5py
        from pandas import DataFrame

        from .formats import read_h5ad

        if Path(str(self.path)).suffix.lower() != ".h5ad":
            return None
        with h5py.File(str(self.path), "r") as file:
            cells = read_h5ad(file, self.layer)
            return DataFrame({"id": cells.barcodes} | {name: read() for name, read in cells.annotations.items()})

    def _from_hdf5(self, path: Path, expected: Layout | None) -> Dataset:
        import h5py

        from . import formats

        with h5py.File(path, "r") as file:
            cells = formats.read_h5ad(file, self.layer) if "obs" in file else formats.read_10x_h5(file)
            return self._dataset(cells, expected)

    def _dataset(self, cells: Cells, expected: Layout | None) -> Dataset:
        x, genes = cells.x, made_distinct(cells.genes)
        if expected and (wanted := expected.feature_names or expected.columns):
            x, genes = by_feature_names(x, genes, wanted), list(wanted)
        labels, ids, batch = (_annotation(cells, name, expected) for name in (self.label, self.id, self.batch))
        names = cells.barcodes if ids is None else [as_text(value) for value in ids]
        side = {} if batch is None else {"batch": batch}
        return Dataset(x, labels, names, kind="counts", side=side, feature_names=genes)


def _matrices_in(folder: Path) -> list[Path]:
    found = [*folder.glob("*matrix.mtx"), *folder.glob("*matrix.mtx.gz")]
    return sorted({path.name.removesuffix(".gz"): path for path in found if not path.name.startswith(".")}.values())


def _read_folder(folder: Path) -> Cells:
    from .formats import read_10x_folder

    matrices = _matrices_in(folder)
    if len(matrices) != 1:
        raise InputError(f"{folder} has {len(matrices)} files called matrix.mtx. Give each sample a folder of its own.")
    return read_10x_folder(matrices[0])


def _annotation(cells: Cells, name: str | None, expected: Layout | None) -> np.ndarray | None:
    """New cells need not have what the training cells had."""
    if name is not None and name in cells.annotations:
        return cells.annotations[name]()
    if name is None or expected:
        return None
    raise InputError(f"The cells have no column '{name}' in obs. {suggest(name, cells.annotations)}")

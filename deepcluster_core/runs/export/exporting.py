"""Choosing the format, and refusing to overwrite anything."""

from pathlib import Path

from deepcluster_core import files
from deepcluster_core.errors import InputError
from deepcluster_core.interfaces.keras_file import KerasFile
from deepcluster_core.model.predictor import Predictor
from deepcluster_core.model.saved import load_predictor
from deepcluster_core.model.standalone import keras_encoder
from deepcluster_core.registry.catalogue import Registry
from deepcluster_core.runs.export.cells import write_h5ad
from deepcluster_core.runs.export.copies import write_copies
from deepcluster_core.runs.export.rows import Clustered
from deepcluster_core.runs.export.tables import write_csv, write_parquet, write_xlsx
from deepcluster_core.runs.folder.paths import check_outside
from deepcluster_core.runs.folder.reopening import Reopened

ENCODER = ".keras"
WRITERS = {
    ".csv": write_csv,
    ".tsv": write_csv,
    ".xlsx": write_xlsx,
    ".parquet": write_parquet,
    ".h5ad": write_h5ad,
    "": write_copies,
}


def export_run(run: Path, out: Path, data: str | None, registry: Registry) -> str:
    """Write what the suffix of `out` asks for, and say what that was."""
    check_exportable(out)
    if out.suffix.lower() == ENCODER:
        return export_encoder(load_predictor(run, registry), out)
    reopened = Reopened(run, registry, data)
    source = reopened.recipe.data
    if path := getattr(source, "path", None):
        check_outside(out, Path(path), "the run's data, which would then change")
    return export(
        Clustered(reopened.dataset, source, reopened.saved.predictor, reopened.assignments, reopened.codes), out
    )


def export(clustered: Clustered, out: Path) -> str:
    """Write rows that are at hand."""
    check_exportable(out)
    out.parent.mkdir(parents=True, exist_ok=True)
    return WRITERS[out.suffix.lower()](clustered, out)


def export_encoder(predictor: Predictor, out: Path) -> str:
    """Write the encoder, which needs no data."""
    check_exportable(out)
    encoder = keras_encoder(predictor)
    out.parent.mkdir(parents=True, exist_ok=True)
    with files.whole(out) as partial:
        partial.write_bytes(KerasFile.of(encoder).content)
    return "the encoder"


def check_exportable(out: Path) -> None:
    """Refuse an unknown suffix, and a name that is taken by anything but an empty folder."""
    if out.suffix.lower() not in {*WRITERS, ENCODER}:
        raise InputError(
            f"--out {out}: the formats are .csv, .tsv, .xlsx, .parquet, .h5ad and .keras. "
            "A name without a suffix is a folder for copies of files."
        )
    is_an_empty_folder = not out.suffix and out.is_dir() and not any(out.iterdir())
    if (out.exists() or out.is_symlink()) and not is_an_empty_folder:
        raise InputError(f"{out} already exists. Choose another --out, or remove it.")

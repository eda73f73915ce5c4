"""`dcluster export`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from deepcluster_core.cli import options
from deepcluster_core.cli.console import output, printable
from deepcluster_core.registry.catalogue import installed

FORMATS = "The file to create: .xlsx, .csv, .tsv, .parquet or .h5ad; .keras for the encoder; or a folder for copies."


def export(
    run: options.FinishedRun,
    out: Annotated[Path, Option(metavar="FILE", help=FORMATS, show_default=False)],
    data: options.MovedData = None,
) -> None:
    """Write your own rows with their clusters, or copy your files into a folder for each cluster."""
    from deepcluster_core.runs.export.exporting import export_run  # which imports pandas

    written = export_run(run, out, data, installed())
    output.print(printable(f"Wrote {written} to {out}"), soft_wrap=True)

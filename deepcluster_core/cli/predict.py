"""`dcluster predict`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from deepcluster_core.cli import options
from deepcluster_core.cli.console import output
from deepcluster_core.cli.progress import watching
from deepcluster_core.runs.predict import predict_file


def predict(
    run: options.FinishedRun,
    data: Annotated[
        str, Argument(help="Raw data like the run's own: a path, or a data set's name.", show_default=False)
    ],
    roles: options.Roles,
    out: Annotated[Path, Option(metavar="FILE", help="The file to create: .csv, .tsv, .xlsx or .parquet.")] = Path(
        "predictions.csv"
    ),
) -> None:
    """Assign new rows with a saved run."""
    with watching(live=True):
        rows = predict_file(run, data, out, roles.overrides())
    output.print(f"Wrote {rows:,} row(s) to {out}", soft_wrap=True)

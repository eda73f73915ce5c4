"""`dcluster sweep`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from deepcluster_core.cli import options
from deepcluster_core.cli.console import output, print_table
from deepcluster_core.errors import RunError
from deepcluster_core.recipe.variants import variants
from deepcluster_core.registry.catalogue import installed
from deepcluster_core.runs.sweep.plan import plan
from deepcluster_core.training.workers import connected

if TYPE_CHECKING:
    from deepcluster_core.runs.sweep.running import Swept

MOST_LINES = 24


def sweep(
    changes: options.Changes,
    place: options.Place,
    recipes: Annotated[
        list[str] | None, Argument(help="Recipes' files or names. Cases may name their own.", show_default=False)
    ] = None,
    data: Annotated[
        list[str] | None, Option(metavar="PATH", help="A path or a data set's name, for every recipe. Repeatable.")
    ] = None,
    seeds: Annotated[
        int | None, Option(min=1, max=1_000, metavar="N", help="Run each with N seeds, from --seed or 0.")
    ] = None,
    grid: Annotated[
        list[str] | None, Option(metavar="KEY.PATH=A,B", help="Values to try for a key. Repeatable.")
    ] = None,
    cases: Annotated[
        str | None, Option(metavar="FILE", help="A YAML list of settings, or an installed one's name.")
    ] = None,
) -> None:
    """Run recipes on several data sets, settings and seeds, and compare them in one table."""
    from deepcluster_core.runs.sweep.running import run_sweep  # which imports pandas

    chosen = variants(grid or (), installed().cases(cases) if cases else None)
    runs = plan(recipes or (), data or (), changes.overrides(), chosen, seeds, installed())
    with connected(place.jobs, place.scheduler) as workers:
        swept = run_sweep(runs, place.out, workers, place.resume, place.tensorboard)

    lines = swept.lines
    if len(lines) <= MOST_LINES:
        evaluators = [evaluator for run in runs for evaluator in run.recipe.evaluate]
        lesser_scores = {headline.score for evaluator in evaluators for headline in evaluator.headlines[1:]}
        keys = dict.fromkeys(key for line in lines for key in line)
        columns = [key for key in keys if key != "error" and key not in lesser_scores]
        print_table([key.replace(".", "\n") for key in columns], (map(line.get, columns) for line in lines))
    _print_summary(swept)
    if failed := [f"{line['run']}: {line['error']}" for line in lines if "error" in line]:
        raise RunError("\n".join([f"{len(failed)} of the {len(lines)} runs failed. Any others are complete.", *failed]))


def _print_summary(swept: "Swept") -> None:
    from deepcluster_core.runs.sweep.summary import as_text

    for table in swept.summary.tables()[:1]:
        output.print(table.caption)
        print_table(table.header, ([name, *map(as_text, cells)] for name, cells in table.rows.items()))
    output.print(
        f"The table is in {swept.table}. Beside it are summary.csv, summary.md and summary.tex.", soft_wrap=True
    )

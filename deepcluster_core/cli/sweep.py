"""`dcluster sweep`."""

from typing import Annotated

from typer import Option

from deepcluster_core.cli import options
from deepcluster_core.cli.console import output, print_table
from deepcluster_core.errors import RunError
from deepcluster_core.recipe.variants import variants
from deepcluster_core.registry.catalogue import installed
from deepcluster_core.runs.sweep import run_sweep
from deepcluster_core.training.workers import connected


def sweep(
    recipe: options.RecipeName,
    changes: options.Changes,
    place: options.Place,
    grid: Annotated[
        list[str] | None, Option(metavar="KEY.PATH=A,B", help="Values to try for a key. Repeatable.")
    ] = None,
    cases: Annotated[
        str | None, Option(metavar="FILE", help="A YAML list of settings, or an installed one's name.")
    ] = None,
    data: options.Data = None,
) -> None:
    """Run a recipe with many settings, and compare the runs in sweep.csv."""
    chosen = variants(grid or (), installed().cases(cases) if cases else None)
    with connected(place.jobs, place.scheduler) as workers:
        swept = run_sweep(recipe, data, changes.overrides(), chosen, place.out, workers, place.resume)
    lines = swept.lines
    evaluators = [evaluator for one in swept.recipes for evaluator in one.evaluate]
    lesser_scores = {headline.score for evaluator in evaluators for headline in evaluator.headlines[1:]}
    keys = dict.fromkeys(key for line in lines for key in line)
    columns = [key for key in keys if key != "error" and key not in lesser_scores]
    print_table([key.replace(".", "\n") for key in columns], (map(line.get, columns) for line in lines))
    output.print(f"The table is in {swept.table}", soft_wrap=True)
    if failed := [f"{line['run']}: {line['error']}" for line in lines if "error" in line]:
        raise RunError("\n".join([f"{len(failed)} of the {len(lines)} runs failed. Any others are complete.", *failed]))

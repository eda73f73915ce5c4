"""`dcluster run`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from deepcluster_core.cli import options
from deepcluster_core.cli.console import output, print_table
from deepcluster_core.cli.progress import watching
from deepcluster_core.recipe.loading import load_recipe
from deepcluster_core.registry.catalogue import installed
from deepcluster_core.runs.running import Finished, run_recipe


def run(
    recipe: options.RecipeName,
    data: options.Data = None,
    clusters: options.Clusters = None,
    label: options.Label = None,
    id_column: options.Id = None,
    seed: options.Seed = None,
    repeats: options.Repeats = None,
    settings: options.Settings = None,
    jobs: Annotated[
        int | None, Option(min=1, help="Repeats at a time. They share the cores. Default: one per core, up to 4.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="The run folder. Default: a new one under runs/.")] = None,
) -> None:
    """Train a recipe, and write the assignments, scores, figures and model to a run folder."""
    loaded = load_recipe(
        recipe,
        installed(),
        data,
        options.overrides(label, id_column, settings, clusters=clusters, seed=seed, repeats=repeats),
    )
    with watching(live=loaded.repeats == 1) as watch:
        finished = run_recipe(loaded, installed(), out, Path(recipe).stem, watch, jobs)
    _print_summary(finished)


def _print_summary(finished: Finished) -> None:
    stages = finished.metrics["stages"]
    columns = [key for key in ("epochs", "seconds", "accuracy") if any(key in facts for facts in stages.values())]
    title = "stage of the first repeat" if "repeats" in finished.metrics else "stage"
    print_table([title, *columns], ([name, *map(facts.get, columns)] for name, facts in stages.items()))
    if spreads := finished.metrics.get("over_repeats"):
        print_table(["over the repeats", "median", "min", "max"], ([name, *spreads[name].values()] for name in spreads))
    counts = {key: value for key, value in finished.metrics.items() if key.endswith(("_asked", "_used"))}
    places = {name: finished.folder / name for name in ("assignments.csv", "metrics.json", "figures", "model")}
    print_table(["result", "value"], (finished.headline | counts | places).items())
    output.print(f"The run is in {finished.folder}", soft_wrap=True)

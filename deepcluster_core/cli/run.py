"""`dcluster run`."""

from pathlib import Path
from typing import Any

from deepcluster_core.cli import options
from deepcluster_core.cli.console import output, print_table
from deepcluster_core.cli.progress import watching
from deepcluster_core.recipe.loading import load_recipe
from deepcluster_core.recipe.schema import Recipe
from deepcluster_core.registry.catalogue import installed
from deepcluster_core.runs.folder.results import Finished
from deepcluster_core.runs.run import run_recipe
from deepcluster_core.training.workers import connected

MOST_CLUSTERS = 30


def run(recipe: options.RecipeName, changes: options.Changes, place: options.Place, data: options.Data = None) -> None:
    """Train a recipe, and write the assignments, scores, report and model to a run folder."""
    loaded = load_recipe(recipe, installed(), data, changes.overrides())
    live = loaded.repeats == 1 and not place.scheduler
    with connected(place.jobs, place.scheduler) as workers, watching(live) as watch:
        name = Path(recipe).stem
        finished = run_recipe(loaded, installed(), place.out, workers, name, watch, place.resume, place.tensorboard)
    _print_stages(finished.metrics, loaded)
    print_results(finished)


def _print_stages(metrics: dict[str, Any], recipe: Recipe) -> None:
    stages = metrics["stages"]
    main_scores = [evaluator.headlines[0].score for evaluator in recipe.evaluate if evaluator.headlines]
    wanted = dict.fromkeys(["epochs", "seconds", *main_scores])
    columns = [key for key in wanted if any(key in facts for facts in stages.values())]
    title = "stage of the first repeat" if "repeats" in metrics else "stage"
    print_table([title, *columns], ([name, *map(facts.get, columns)] for name, facts in stages.items()))
    if spreads := metrics.get("over_repeats"):
        print_table(["over the repeats", "median", "min", "max"], ([name, *spreads[name].values()] for name in spreads))


def print_results(finished: Finished, refined: bool = False) -> None:
    """Print the clusters, the scores and the files. Those of a `refined` run say which clusters they were."""
    _print_clusters(finished.metrics, refined)
    facts = {key: value for key, value in finished.metrics.items() if key.endswith(("_asked", "_used"))}
    if "chosen" in finished.metrics:
        facts["chosen candidate"] = finished.metrics["chosen"]
    paths = (
        finished.folder / name for name in ("assignments.csv", "clusters.csv", "report.html", "metrics.json", "model")
    )
    places = {path.name: path for path in paths if path.exists()}
    print_table(["result", "value"], (finished.numbers | facts | places).items())
    output.print(f"The run is in {finished.folder}", soft_wrap=True)


def _print_clusters(metrics: dict[str, Any], refined: bool) -> None:
    if not metrics.get("descriptions"):
        return
    sizes = metrics["sizes"]
    columns = {
        "cluster": range(len(sizes)),
        "name": metrics["names"],
        "rows": [f"{size:,}" for size in sizes],
        "share": [f"{size / sum(sizes):.1%}" for size in sizes],
    }
    if refined:
        columns["was"] = [", ".join(map(str, old)) for old in metrics["refined"][-1]["came_from"]]
    columns["description"] = metrics["descriptions"]
    print_table(columns, list(zip(*columns.values(), strict=True))[:MOST_CLUSTERS])
    if len(sizes) > MOST_CLUSTERS:
        output.print(f"clusters.csv has the other {len(sizes) - MOST_CLUSTERS:,}.")

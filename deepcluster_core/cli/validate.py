"""`dcluster validate`."""

from deepcluster_core.cli import options
from deepcluster_core.cli.console import output
from deepcluster_core.recipe.loading import load_recipe
from deepcluster_core.registry.catalogue import installed


def validate(
    recipe: options.RecipeName,
    data: options.Data = None,
    clusters: options.Clusters = None,
    label: options.Label = None,
    id_column: options.Id = None,
    seed: options.Seed = None,
    repeats: options.Repeats = None,
    settings: options.Settings = None,
) -> None:
    """Check a recipe's keys and that its components fit together, without loading any data."""
    loaded = load_recipe(
        recipe,
        installed(),
        data,
        options.overrides(label, id_column, settings, clusters=clusters, seed=seed, repeats=repeats),
    )
    output.print(
        f"{recipe} is a valid {loaded.task} recipe, with the stages: {', '.join(loaded.stages)}.", soft_wrap=True
    )

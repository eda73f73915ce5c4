"""`dcluster validate`."""

from deepcluster_core.cli import options
from deepcluster_core.cli.console import output
from deepcluster_core.recipe.loading import load_recipe
from deepcluster_core.registry.catalogue import installed


def validate(recipe: options.RecipeName, changes: options.Changes, data: options.Data = None) -> None:
    """Check a recipe's keys and that its components fit together, without loading any data."""
    loaded = load_recipe(recipe, installed(), data, changes.overrides())
    output.print(
        f"{recipe} is a valid {loaded.task} recipe, with the stages: {', '.join(loaded.stages)}.", soft_wrap=True
    )

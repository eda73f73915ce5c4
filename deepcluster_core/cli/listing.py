"""`dcluster list`."""

from deepcluster_core.cli.console import print_table
from deepcluster_core.recipe.document import read_text
from deepcluster_core.registry.catalogue import installed, summary


def listing() -> None:
    """List the installed recipes and components."""
    recipes = [
        (name, entry.package, read_text(entry.item).partition("\n")[0].lstrip("# "))
        for name, entries in installed().recipes.items()
        for entry in entries
    ]
    components = [
        (entry.item.kind, name, entry.package, summary(entry.item))
        for name, entries in installed().components.items()
        for entry in entries
    ]
    print_table(["recipe", "package", "what it is"], sorted(recipes))
    print_table(["kind", "component", "package", "what it is"], sorted(components))

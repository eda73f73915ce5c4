"""`dcluster list`."""

from pathlib import Path

from deepcluster_core.cli.console import print_table
from deepcluster_core.recipe.document import read_text
from deepcluster_core.registry.catalogue import installed, summary


def listing() -> None:
    """List the installed recipes and components."""
    components = [
        (entry.item.kind, name, entry.package, summary(entry.item))
        for name, entries in installed().components.items()
        for entry in entries
    ]
    for title, files in ("recipe", installed().recipes), ("cases for a sweep", installed().sweeps):
        rows = [(name, entry.package, _opening_comment(entry.item)) for name in files for entry in files[name]]
        print_table([title, "package", "what it is"], sorted(rows))
    print_table(["kind", "component", "package", "what it is"], sorted(components))


def _opening_comment(path: Path) -> str:
    line = read_text(path).partition("\n")[0]
    return line.lstrip("# ") if line.startswith("#") else ""

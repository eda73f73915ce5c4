"""`dcluster copy`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from deepcluster_core.cli import options
from deepcluster_core.cli.console import output
from deepcluster_core.errors import InputError
from deepcluster_core.registry.catalogue import installed


def copy(
    recipe: options.RecipeName,
    destination: Annotated[Path, Argument(help="The new file, or a folder for it.")] = Path(),
) -> None:
    """Copy a recipe, to edit it."""
    source = installed().file(recipe)
    target = destination / source.name if destination.is_dir() else destination
    if target.exists():
        raise InputError(f"{target} already exists. Name another file: dcluster copy {recipe} NEW.yaml")
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(source.read_bytes())
    output.print(f"Wrote {target}.", soft_wrap=True)

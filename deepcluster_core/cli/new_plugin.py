"""`dcluster new-plugin`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from deepcluster_core.cli.console import output
from deepcluster_core.recipe.scaffold import write_plugin
from deepcluster_core.registry.catalogue import installed


def new_plugin(
    name: Annotated[str, Argument(help="Of the component, the package and its folder.", show_default=False)],
    kind: Annotated[str, Option(help="Such as loss, encoder, prior, pretrainer or source.")] = "loss",
    out: Annotated[Path | None, Option(metavar="DIR", help="The folder to create. Default: NAME.")] = None,
) -> None:
    """Start a plugin: a package with a working component, a recipe, a test and a README."""
    folder = out or Path(name)
    recipe = write_plugin(name, kind, folder, installed())
    output.print(f"Wrote {folder}. Next:\n  cd {folder}\n  pip install -e .\n  dcluster run {recipe}", soft_wrap=True)

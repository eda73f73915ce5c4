"""`dcluster show`."""

import inspect
from typing import Annotated

from typer import Argument

from deepcluster_core.cli.console import output, print_table
from deepcluster_core.errors import InputError, suggest
from deepcluster_core.interfaces.spec import Spec
from deepcluster_core.recipe.document import read_text
from deepcluster_core.registry.catalogue import installed
from deepcluster_core.registry.describing import OPTION_HEADER, option_rows


def show(name: Annotated[str, Argument(help="A component or a recipe.", show_default=False)]) -> None:
    """Describe a component and its options, or print a recipe."""
    registry = installed()
    if name in registry.components:
        _show_component(registry.component(name, Spec), registry.components[name][0].owner)
    elif name in registry.recipes | registry.sweeps or name.endswith((".yaml", ".yml")):
        output.print(read_text(registry.file(name)), soft_wrap=True, end="")
    else:
        raise InputError(
            f"No component or recipe is called '{name}'. {suggest(name, [*registry.components, *registry.recipes])}"
        )


def _show_component(spec: type[Spec], owner: str) -> None:
    output.print(f"{spec.name}: {spec.kind}, from {owner}\n\n{inspect.cleandoc(spec.__doc__ or '')}")
    if provides := getattr(spec, "provides", None):
        output.print(f"\nCan provide: {', '.join(sorted(provides))}")
    if rows := option_rows(spec):
        print_table(OPTION_HEADER, rows)

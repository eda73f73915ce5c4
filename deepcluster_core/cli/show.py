"""`dcluster show`."""

import inspect
import json
from typing import Annotated, Any

from typer import Argument

from deepcluster_core.cli.console import output, print_table
from deepcluster_core.errors import InputError, suggest
from deepcluster_core.interfaces.spec import Spec
from deepcluster_core.recipe.document import read_text
from deepcluster_core.registry.catalogue import installed

BOUNDS = {"minimum": ">=", "exclusiveMinimum": ">", "maximum": "<=", "exclusiveMaximum": "<"}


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
    schemas = spec.model_json_schema().get("properties", {})
    rows = [
        (
            key,
            "required" if field.is_required() else json.dumps(schemas[key].get("default")),
            _values(schemas[key]),
            field.description,
        )
        for key, field in spec.model_fields.items()
    ]
    if rows:
        print_table(["option", "default", "values", "meaning"], rows)


def _values(schema: dict[str, Any]) -> str:
    if "anyOf" in schema:
        return " or ".join(map(_values, schema["anyOf"]))
    if "enum" in schema:
        return " | ".join(map(str, schema["enum"]))
    if "items" in schema:
        return f"list of {_values(schema['items'])}"
    bounds = [f"{sign} {schema[key]}" for key, sign in BOUNDS.items() if key in schema]
    return ", ".join([schema.get("type", "component").replace("object", "mapping"), *bounds])

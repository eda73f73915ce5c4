"""Writes the pages in reference/ from the code: `python docs/reference.py`. A test fails while they are stale."""

import annotationlib
import ast
import inspect
import itertools
from collections.abc import Iterable, Sequence
from dataclasses import is_dataclass
from functools import cache, cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import typer

import deepcluster_core
from deepcluster_core import Spec, load_keras, testing, toolkit
from deepcluster_core.cli.app import app
from deepcluster_core.interfaces import abilities as protocols
from deepcluster_core.interfaces.gradient import Gradient
from deepcluster_core.interfaces.stage import EarlierRun, PlainStage
from deepcluster_core.recipe.schema import Recipe, Split
from deepcluster_core.registry.catalogue import installed
from deepcluster_core.registry.describing import OPTION_HEADER, option_rows

FOLDER = Path(__file__).with_name("reference")
NOTICE = "<!-- Written by docs/reference.py. Change the code, and run that. -->"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Write rows whose first cells are names."""
    lines = [f"| `{name}` | {' | '.join(cell.replace('|', '&#124;') for cell in rest)} |" for name, *rest in rows]
    return "\n".join([f"| {' | '.join(header)} |", "|---" * len(header) + "|", *lines]) if lines else ""


def options(spec: Any) -> str:
    """Write a spec's options."""
    return table(OPTION_HEADER, ((key, f"`{default}`", *rest) for key, default, *rest in option_rows(spec)))


def components() -> Iterable[str]:
    """Yield the blocks of the page on components."""
    yield "# Components"
    specs = [spec for spec in installed().of_kind(Spec) if spec.__module__.startswith("deepcluster_plugins")]
    for kind in sorted({spec.kind for spec in specs}):
        yield f"## Kind: {kind}"
        for spec in (spec for spec in specs if spec.kind == kind):
            yield from (f"### {spec.name}", inspect.cleandoc(spec.__doc__ or ""))
            if provides := getattr(spec, "provides", None):
                yield f"Can provide: {', '.join(f'`{ability}`' for ability in sorted(provides))}."
            plugin = ".".join(spec.__module__.split(".")[:2])
            yield f"In Python: `{plugin}.{spec.__name__}`."
            yield options(spec)
            yield table(["for other plugins", "meaning"], shared_members(spec))


def recipe_keys() -> Iterable[str]:
    """Yield the blocks of the page on recipes."""
    yield "# Recipe keys"
    parts = {"Top level": Recipe, "split": Split, "Stage": PlainStage, "start_from": EarlierRun, "Update": Gradient}
    for title, spec in parts.items():
        yield from (f"## {title}", inspect.cleandoc(spec.__doc__ or ""), options(spec))


def commands() -> Iterable[str]:
    """Yield the blocks of the page on the command line."""
    yield "# Commands and options"
    for name, command in typer.main.get_command(app).commands.items():
        rows = (
            (", ".join(one.opts) if one.opts[0].startswith("-") else one.name.upper(), one.help or "")
            for one in command.params
        )
        yield from (f"## dcluster {name}", command.help, table(["argument or option", "meaning"], rows))


def python_names() -> Iterable[str]:
    """Yield the blocks of the page on the core's names."""
    yield "# Python names"
    yield "Import these from `deepcluster_core`. [Python](../python.md#what-is-promised) says what is promised of them."
    yield from entries(deepcluster_core)
    yield from entries(testing)


def toolkit_names() -> Iterable[str]:
    """Yield the blocks of the page on the toolkit."""
    yield "# Toolkit names"
    yield "[The toolkit](../toolkit.md) shows what these are for."
    load_keras()
    from deepcluster_core.toolkit import layers, tables

    for module in toolkit, tables, layers:
        yield from (f"## `{module.__name__}`", inspect.cleandoc(module.__doc__ or ""), *entries(module, "###"))


def abilities() -> Iterable[str]:
    """Yield the blocks of the page on abilities."""
    yield from ("# Abilities", inspect.cleandoc(protocols.__doc__ or ""))
    rows = ((name, f"`{member}`", text) for name, one in protocols.ABILITIES.items() for member, text in members(one))
    yield table(["ability", "the layer has", "meaning"], rows)


def entries(module: ModuleType, heading: str = "##") -> Iterable[str]:
    """Yield a block for each public name of a module."""
    for name in module.__all__:
        thing = getattr(module, name)
        yield f"{heading} `{module.__name__}.{name}`"
        if not getattr(thing, "__module__", "").startswith("deepcluster_core"):
            yield constants()[name]
        elif inspect.isclass(thing):
            is_made_by_a_call = "__init__" in vars(thing) and not is_dataclass(thing)
            yield f"`{name}{signature(thing)}`" if is_made_by_a_call else ""
            yield from (inspect.cleandoc(thing.__doc__), table(["member", "meaning"], members(thing)))
        else:
            yield from (f"`{name}{signature(thing)}`", inspect.cleandoc(thing.__doc__))


def members(cls: type) -> Iterable[tuple[str, str]]:
    """Yield a class's own public attributes and methods, with their docstrings."""
    for base in cls.__bases__:
        if base.__name__.startswith("_") and base.__module__.startswith("deepcluster_core"):
            yield from members(base)
    [definition] = ast.parse(inspect.getsource(cls)).body
    yield from documented_assignments(definition.body).items()
    for name, member in dict(vars(cls)).items():
        is_a_property = isinstance(member, property | cached_property)
        is_ours = is_a_property or inspect.isfunction(getattr(member, "__func__", member))
        if name.startswith("_") or not is_ours or not member.__doc__:
            continue
        yield name if is_a_property else name + signature(getattr(cls, name)), " ".join(member.__doc__.split())


def shared_members(spec: type) -> Iterable[tuple[str, str]]:
    """Yield the methods and properties that a component adds to those of its kind."""
    for name, text in members(spec):
        bare = name.partition("(")[0]
        if bare not in spec.model_fields and not any(hasattr(base, bare) for base in spec.__bases__):
            yield name, text


@cache
def constants() -> dict[str, str]:
    """Return the docstrings below the core's constants and type aliases."""
    files = sorted(Path(deepcluster_core.__file__).parent.rglob("*.py"))
    modules = (ast.parse(file.read_text(encoding="utf-8")).body for file in files)
    return {name: text for body in modules for name, text in documented_assignments(body).items()}


def documented_assignments(body: Sequence[ast.stmt]) -> dict[str, str]:
    """Return the text that stands below each assignment."""
    found = {}
    for statement, following in itertools.pairwise(body):
        match statement, following:
            case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                found[name] = " ".join(text.split())
    return found


def signature(function: Any) -> str:
    """Write the parameters, without their types."""
    written = inspect.signature(function, annotation_format=annotationlib.Format.STRING)
    parameters = [one for one in written.parameters.values() if one.name != "self"]
    return str(inspect.Signature([one.replace(annotation=one.empty) for one in parameters])).replace(repr(np), "numpy")


def pages() -> dict[Path, str]:
    """Return each page's text."""
    writers = components, recipe_keys, commands, python_names, toolkit_names, abilities
    return {FOLDER / f"{one.__name__}.md": "\n\n".join(filter(None, [NOTICE, *one()])) + "\n" for one in writers}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")

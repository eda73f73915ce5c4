"""Writes the pages in reference/ from the code: `python docs/reference.py`. A test fails while they are stale."""

import inspect
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import typer

import deepcluster_core
from deepcluster_core import Spec
from deepcluster_core.cli.app import app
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
            yield f"In Python: `{spec.__module__}.{spec.__name__}`."
            yield options(spec)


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
    """Yield the blocks of the page on Python."""
    yield "# Python names"
    yield "Import these from `deepcluster_core`. [Python](../python.md#what-is-promised) says what is promised of them."
    things = {name: getattr(deepcluster_core, name) for name in deepcluster_core.__all__}
    own = {name: one for name, one in things.items() if getattr(one, "__module__", "").startswith("deepcluster_core")}
    yield table(["name", "what it is"], ((name, inspect.getdoc(one).partition("\n")[0]) for name, one in own.items()))
    yield f"Also {', '.join(f'`{name}`' for name in things if name not in own)}, which are mostly types."


def pages() -> dict[Path, str]:
    """Return each page's text."""
    writers = components, recipe_keys, commands, python_names
    return {FOLDER / f"{one.__name__}.md": "\n\n".join(filter(None, [NOTICE, *one()])) + "\n" for one in writers}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")

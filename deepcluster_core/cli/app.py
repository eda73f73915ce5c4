"""The verbs, and what they share: `--plugin`, `--debug`, messages and exit statuses."""

import atexit
import contextlib
import functools
import gc
import inspect
from collections.abc import Callable, Iterator
from dataclasses import is_dataclass
from importlib import metadata
from pathlib import Path
from typing import Annotated, Any

import typer

from deepcluster_core.cli import copy, export, fit, listing, new_plugin, predict, refine, run, show, sweep, validate
from deepcluster_core.cli.console import complain, route_logging
from deepcluster_core.errors import InputError, RunError, describe
from deepcluster_core.registry.catalogue import register

Debug = Annotated[bool, typer.Option("--debug", help="Show the traceback of an error, and libraries' warnings.")]
Plugins = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE.py", help="Run this file or package, and use its components. Repeatable."),
]

app = typer.Typer(
    help="Deep clustering from composable parts. Start with: dcluster fit FILE -k 5",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"dcluster {metadata.version('deepcluster-core')}")
        raise typer.Exit


Version = Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")]


@app.callback()
def _before_the_verb(context: typer.Context, debug: Debug = False, version: Version = False) -> None:
    context.obj = debug
    # Importing a backend makes millions of lasting objects. Searching them for garbage would cost each command 1.5 s.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def _as_command(verb: Callable[..., None]) -> Callable[..., None]:
    """Give a verb `--plugin`, `--debug` and the exit statuses. A dataclass parameter stands for its fields."""

    @functools.wraps(verb)
    def command(context: typer.Context, debug: bool, plugin: list[Path] | None, **arguments: Any) -> None:
        debug = debug or context.obj
        route_logging(debug)
        with _errors_as_statuses(debug):
            register(*plugin or ())
            verb(**_grouped(verb, arguments))

    parameters = [
        *_flattened(verb),
        _keyword("plugin", Plugins, None),
        _keyword("debug", Debug, False),
        _keyword("context", typer.Context),
    ]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {one.name: one.annotation for one in parameters}
    return command


@contextlib.contextmanager
def _errors_as_statuses(debug: bool) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt as error:
        complain("\n".join(["Interrupted.", *getattr(error, "__notes__", ())]))
        raise typer.Exit(130) from None
    except BrokenPipeError:  # Typer ends quietly, as `dcluster list | head` should
        raise
    except Exception as error:
        lines = [describe(error), *getattr(error, "__notes__", ())]
        if not (debug or isinstance(error, InputError | RunError | OSError)):
            lines.append("Add --debug for the traceback.")
        complain("\n".join(lines), debug)
        raise typer.Exit(2 if isinstance(error, InputError) else 1) from None


def _flattened(function: Any) -> Iterator[inspect.Parameter]:
    for parameter in inspect.signature(function).parameters.values():
        if is_dataclass(parameter.annotation):
            yield from _flattened(parameter.annotation)
        else:
            yield _keyword(parameter.name, parameter.annotation, parameter.default)


def _grouped(function: Any, arguments: dict[str, Any]) -> dict[str, Any]:
    """Undo `_flattened` for the values."""
    grouped = {}
    for name, parameter in inspect.signature(function).parameters.items():
        group: Any = parameter.annotation
        is_a_group: bool = is_dataclass(parameter.annotation)
        grouped[name] = group(**_grouped(group, arguments)) if is_a_group else arguments[name]
    return grouped


def _keyword(name: str, annotation: Any, default: Any = inspect.Parameter.empty) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


VERBS: dict[str, Callable[..., None]] = {
    "fit": fit.fit,
    "run": run.run,
    "predict": predict.predict,
    "refine": refine.refine,
    "export": export.export,
    "sweep": sweep.sweep,
    "validate": validate.validate,
    "list": listing.listing,
    "show": show.show,
    "copy": copy.copy,
    "new-plugin": new_plugin.new_plugin,
}
for _name, _verb in VERBS.items():
    app.command(_name)(_as_command(_verb))

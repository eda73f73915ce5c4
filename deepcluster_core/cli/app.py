"""The verbs, and what they share: `--plugin`, `--debug`, messages and exit statuses."""

import atexit
import functools
import gc
import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from importlib import metadata
from pathlib import Path
from typing import Annotated, Any

import typer

from deepcluster_core.cli import copy, fit, listing, new_plugin, predict, run, show, sweep, validate
from deepcluster_core.cli.console import complain, route_logging
from deepcluster_core.errors import InputError, RunError, describe
from deepcluster_core.registry.catalogue import register

Debug = Annotated[bool, typer.Option("--debug", help="Show the traceback of an error, and libraries' warnings.")]
Plugins = Annotated[
    list[Path] | None, typer.Option(metavar="FILE.py", help="Run this file, and use its components. Repeatable.")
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


def _guarded(verb: Callable[..., None]) -> Callable[..., None]:
    """Make a command of a verb. A parameter that is a dataclass stands for its fields."""
    parameters = inspect.signature(verb).parameters
    groups: dict[str, Any] = {name: one.annotation for name, one in parameters.items() if is_dataclass(one.annotation)}
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @functools.wraps(verb)
    def command(context: typer.Context, debug: bool, plugin: list[Path] | None, **arguments: Any) -> None:
        debug = debug or context.obj
        route_logging(debug)
        try:
            register(*plugin or ())
            grouped = {name: groups[name](**{key: arguments.pop(key) for key in fields[name]}) for name in groups}
            verb(**arguments, **grouped)
        except KeyboardInterrupt as error:
            complain("\n".join(["Interrupted.", *getattr(error, "__notes__", ())]))
            raise typer.Exit(130) from None
        except BrokenPipeError:  # Typer ends quietly, as `dcluster list | head` should
            raise
        except Exception as error:
            expected = isinstance(error, InputError | RunError | OSError)
            hints = [*getattr(error, "__notes__", ()), *["Add --debug for the traceback."] * (not (expected or debug))]
            complain("\n".join([describe(error), *hints]), debug)
            raise typer.Exit(2 if isinstance(error, InputError) else 1) from None

    keyword = functools.partial(inspect.Parameter, kind=inspect.Parameter.KEYWORD_ONLY)
    own = [one for name in parameters for one in fields.get(name, {name: parameters[name]}).values()]
    every = [keyword(one.name, default=one.default, annotation=one.annotation) for one in own]
    every += [keyword("plugin", default=None, annotation=Plugins), keyword("debug", default=False, annotation=Debug)]
    every += [keyword("context", annotation=typer.Context)]
    command.__signature__ = inspect.Signature(every)  # type: ignore[attr-defined]
    command.__annotations__ = {one.name: one.annotation for one in every}
    return command


VERBS: dict[str, Callable[..., None]] = {
    "fit": fit.fit,
    "run": run.run,
    "predict": predict.predict,
    "sweep": sweep.sweep,
    "validate": validate.validate,
    "list": listing.listing,
    "show": show.show,
    "copy": copy.copy,
    "new-plugin": new_plugin.new_plugin,
}
for _name, _verb in VERBS.items():
    app.command(_name)(_guarded(_verb))

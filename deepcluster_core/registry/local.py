"""Plugins that are not installed: a Python file, or classes that a program has defined."""

import importlib.util
import inspect
import sys
from pathlib import Path
from types import ModuleType

from deepcluster_core.errors import InputError, describe
from deepcluster_core.interfaces.spec import Spec


def import_file(path: Path) -> ModuleType:
    """Run a file as a module, under a name that cannot hide another."""
    name = f"deepcluster_local_{path.stem.replace('.', '_')}"
    if not path.is_file() or (found := importlib.util.spec_from_file_location(name, path)) is None or not found.loader:
        raise InputError(f"The plugin {path} is not a .py file.")
    sys.modules[name] = module = importlib.util.module_from_spec(found)
    try:
        found.loader.exec_module(module)
    except Exception as error:
        lines = [frame.lineno for frame in inspect.trace() if frame.filename == str(path)]
        raise InputError(
            f"The plugin {path}{f', line {lines[-1]},' if lines else ''} failed: {describe(error)}"
        ) from error
    return module


def specs_in(module: ModuleType) -> list[type[Spec]]:
    """Return the components that a module defines itself. A base class, whose name begins with _, is none."""
    classes = [one for name, one in vars(module).items() if inspect.isclass(one) and not name.startswith("_")]
    return [one for one in classes if issubclass(one, Spec) and one.__module__ == module.__name__]

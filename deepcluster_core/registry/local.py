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
    stem = path.parent.name if path.name == "__init__.py" else path.stem
    name = f"deepcluster_local_{stem.replace('.', '_')}"
    found = importlib.util.spec_from_file_location(name, path)
    if not (path.is_file() and found and found.loader):
        raise InputError(f"The plugin {path} is not a .py file, or a folder with an __init__.py.")
    sys.modules[name] = module = importlib.util.module_from_spec(found)
    try:
        found.loader.exec_module(module)
    except Exception as error:
        lines = [frame.lineno for frame in inspect.trace() if frame.filename == str(path)]
        place = f"{path}, line {lines[-1]}," if lines else path
        raise InputError(f"The plugin {place} failed: {describe(error)}") from error
    return module


def specs_in(module: ModuleType) -> list[type[Spec]]:
    """Return the components that a module defines, or that a package imports from its own files.

    Bases are left out: classes whose names begin with _, new kinds, and imported classes that have no `name`.
    """
    found = []
    for name, value in vars(module).items():
        if name.startswith("_") or not (inspect.isclass(value) and issubclass(value, Spec)):
            continue
        is_a_new_kind = "kind" in vars(value) and not value.name
        defined_here = value.__module__ == module.__name__ and not is_a_new_kind
        defined_below = value.__module__.startswith(f"{module.__name__}.") and bool(value.name)
        if defined_here or defined_below:
            found.append(value)
    return list(dict.fromkeys(found))

"""Every installed component and recipe, by name."""

import functools
import hashlib
import inspect
import itertools
import logging
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import EntryPoint, entry_points
from os import PathLike
from pathlib import Path
from typing import Any

import pluggy

from deepcluster_core.data.formats import conversion_of
from deepcluster_core.errors import InputError, describe, suggest
from deepcluster_core.interfaces.gradient import Gradient
from deepcluster_core.interfaces.source import FileSource
from deepcluster_core.interfaces.spec import Spec
from deepcluster_core.interfaces.stage import PlainStage
from deepcluster_core.registry import hooks
from deepcluster_core.registry.local import import_file, specs_in

log = logging.getLogger("deepcluster")

LOCAL = "(not installed)"


@dataclass(frozen=True)
class Entry[T]:
    """Something that a plugin registered."""

    item: T
    package: str
    plugin: str

    @property
    def owner(self) -> str:
        """Where it comes from, for messages."""
        plugin = f"the plugin '{self.plugin}'"
        return plugin if self.package == LOCAL else f"{plugin} of the package '{self.package}'"


class Registry:
    """Loads plugins one by one, so that a broken one, or a clash of names, stops only what depends on it."""

    def __init__(self, plugins: Iterable[EntryPoint]) -> None:
        self.components: dict[str, list[Entry[type[Spec]]]] = defaultdict(list)
        self.recipes: dict[str, list[Entry[Path]]] = defaultdict(list)
        self.sweeps: dict[str, list[Entry[Path]]] = defaultdict(list)
        self.templates: dict[str, list[Entry[Path]]] = defaultdict(list)
        self.failures: list[str] = []
        self.local: list[Path | type[Spec]] = []
        self.file_hashes: dict[str, str] = {}
        for spec in PlainStage, Gradient:
            self.components[spec.name].append(Entry(spec, "deepcluster-core", "core"))
        for point in plugins:
            package = point.dist.name if point.dist else point.module
            try:
                self._add(point.load(), package, point.name)
            except (Exception, SystemExit) as error:
                self.failures.append(
                    f"The plugin '{point.name}' of the package '{package}' failed to load: {describe(error)}"
                )
                log.warning(self.failures[-1])
        for name, entries in self.components.items():
            if len(entries) > 1:
                log.warning(_clash(name, entries))

    def add_local(self, plugin: Path | type[Spec]) -> None:
        """Add a file's components, or one class. A class replaces an earlier one of its name, as in a notebook."""
        if plugin in self.local:
            return
        if isinstance(plugin, Path):
            self._add_file(plugin)
        else:
            self._add_specs([plugin], LOCAL, plugin.__name__)
        self.local.append(plugin)

    def _add_file(self, path: Path) -> None:
        if path.name == "__init__.py":
            path = path.parent
        files = sorted(path.rglob("*.py")) if path.is_dir() else [path]
        self._add(import_file(path / "__init__.py" if path.is_dir() else path), LOCAL, path.name)
        self.file_hashes[path.name] = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
        for name, entries in self.components.items():
            if len(entries) > 1 and entries[-1].plugin == path.name:
                log.warning(_clash(name, entries))

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker process gets its own registry, with the same local plugins. Send it before what needs them."""
        return register, tuple(self.local)

    def _add(self, plugin: Any, package: str, name: str) -> None:
        manager = pluggy.PluginManager(hooks.GROUP)
        manager.add_hookspecs(hooks)
        manager.register(plugin)
        manager.check_pending()
        listed = manager.hook.deepcluster_components()
        specs = [spec for some in listed for spec in some] if listed else specs_in(plugin)
        folders = [Path(folder) for some in manager.hook.deepcluster_recipes() for folder in some]
        if not (specs or folders):
            raise InputError(f"'{name}' defines no component, and no hook returns one or a recipe.")
        self._add_specs(specs, package, name)
        patterns = (self.recipes, "*.yaml"), (self.sweeps, "sweeps/*.yaml"), (self.templates, "templates/*.py")
        for folder, (found, pattern) in itertools.product(folders, patterns):
            for file in folder.glob(pattern):
                found[file.stem].append(Entry(file, package, name))

    def _add_specs(self, specs: list[type[Spec]], package: str, plugin: str) -> None:
        for spec in specs:
            if not (inspect.isclass(spec) and issubclass(spec, Spec) and spec.name):
                raise InputError(f"{spec!r} is not a spec class with a 'name'.")
            if missing := sorted(spec.__abstractmethods__):
                raise InputError(f"'{spec.name}' does not implement {', '.join(missing)}.")
        for spec in specs:
            others = [entry for entry in self.components[spec.name] if (entry.package, entry.plugin) != (LOCAL, plugin)]
            self.components[spec.name] = [*others, Entry(spec, package, plugin)]

    def entry(self, spec: Spec) -> Entry[type[Spec]]:
        """Return where a component comes from. One that was given as an object need not be registered."""
        return next(iter(self.components.get(spec.name, ())), Entry(type(spec), LOCAL, type(spec).__name__))

    def component[S: Spec](self, name: str, base: type[S]) -> type[S]:
        """Return the component of this name, which must be of the kind `base`."""
        if name not in self.components:
            hint = suggest(name, (spec.name for spec in self.of_kind(base)))
            raise InputError(" ".join([f"no {base.kind} is called '{name}'. {hint}", *self.failures]))
        spec = _only(name, self.components[name])
        if not issubclass(spec, base):
            choices = ", ".join(other.name for other in self.of_kind(base))
            raise InputError(f"'{name}' is of the kind {spec.kind}, but this takes the kind {base.kind}: {choices}.")
        return spec

    def of_kind[S: Spec](self, base: type[S]) -> list[type[S]]:
        """Return the components of a kind, sorted by name."""
        specs = (entries[0].item for _, entries in sorted(self.components.items()))
        return [spec for spec in specs if issubclass(spec, base)]

    def standard[S: Spec](self, base: type[S], role: str) -> list[type[S]]:
        """Return the components of a kind that take a role without being listed."""
        return [spec for spec in self.of_kind(base) if spec.standard_for == role]

    def only_standard[S: Spec](self, base: type[S], role: str) -> type[S]:
        """Return the one component that takes a role."""
        found = self.standard(base, role)
        if len(found) != 1:
            names = ", ".join(spec.name for spec in found) or "none"
            raise InputError(
                " ".join([f"One {base.kind} has to be standard for '{role}', not: {names}.", *self.failures])
            )
        return found[0]

    def reader(self, path: Path) -> type[FileSource]:
        """Return the source that reads a path."""
        sources = self.of_kind(FileSource)
        willing = [source for source in sources if source.accepts(path)]
        readers = [source for source in willing if not source.general] or willing
        if len(readers) > 1:
            names = " and ".join(f"'{source.name}'" for source in readers)
            raise InputError(f"{names} can each read {path}. Choose one: --set data.use={readers[0].name}")
        if readers:
            return self.component(readers[0].name, FileSource)
        if not path.exists():
            raise InputError(f"{path} does not exist.")
        raise InputError(" ".join([f"no installed source reads {path}. {conversion_of(path)}", *self.failures]))

    def recipe(self, reference: str) -> Path:
        """Return a recipe's file, given its path or the name of an installed one."""
        path = Path(reference).expanduser()
        if path.is_file():
            return path
        # `recipes/NAME.yaml` names the installed recipe where there is no checkout.
        if path.stem in self.recipes and (reference == path.stem or path == Path("recipes", f"{path.stem}.yaml")):
            return _only(path.stem, self.recipes[path.stem])
        hint = suggest(path.stem, self.recipes)
        raise InputError(" ".join([f"'{reference}' is neither a file nor an installed recipe. {hint}", *self.failures]))

    def cases(self, reference: str) -> Path:
        """Return a sweep's list of settings, given its path or the name of an installed one."""
        if (path := Path(reference).expanduser()).is_file():
            return path
        if reference not in self.sweeps:
            hint = suggest(reference, self.sweeps)
            raise InputError(f"'{reference}' is neither a file nor an installed list of cases. {hint}")
        return _only(reference, self.sweeps[reference])

    def file(self, reference: str) -> Path:
        """Return a recipe or a list of cases."""
        return self.cases(reference) if reference in self.sweeps else self.recipe(reference)


def summary(spec: type[Spec]) -> str:
    """Return the first line of a component's docstring."""
    return (spec.__doc__ or "").strip().partition("\n")[0]


def _only[T](name: str, entries: list[Entry[T]]) -> T:
    if len(entries) > 1:
        raise InputError(_clash(name, entries))
    return entries[0].item


def _clash[T](name: str, entries: list[Entry[T]]) -> str:
    return f"'{name}' is registered by {' and by '.join(entry.owner for entry in entries)}. Uninstall or rename one."


@functools.cache
def installed() -> Registry:
    """Return the registry of the plugins in this environment."""
    return Registry(entry_points(group=hooks.GROUP))


def register(*plugins: str | PathLike[str] | type[Spec]) -> Registry:
    """Make components known to this process without installing them.

    Each plugin is a spec class, or the path of a .py file or of a package's folder.
    """
    for plugin in plugins:
        installed().add_local(plugin if isinstance(plugin, type) else Path(plugin).expanduser().resolve())
    return installed()

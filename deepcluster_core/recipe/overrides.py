"""Changes to a recipe from the command line: `key.path=value`."""

import copy
from dataclasses import dataclass
from typing import Any, Self

from deepcluster_core.errors import InputError, suggest
from deepcluster_core.interfaces.options import Location, Options
from deepcluster_core.interfaces.spec import Spec
from deepcluster_core.recipe.document import Document, parse


@dataclass(frozen=True)
class Override:
    """A value for a dotted key. None removes the key, which restores its default."""

    key: str
    value: Any
    origin: str = "--set"

    @classmethod
    def parse(cls, text: str, origin: str = "--set") -> Self:
        """Read `key.path=value`, where the value is YAML."""
        key, equals, value = text.partition("=")
        if not (key.strip() and equals and value.strip()):
            raise InputError(f"{origin} takes key.path=value, such as stages.cluster.epochs=5, not '{text}'.")
        document = parse(value, f"{origin} {key}")
        document.raise_problems()
        return cls(key.strip(), document.data, origin)

    def apply(self, document: Document) -> None:
        """Change the document. From now on, messages about that place name this override."""
        *outer, last = self.key.split(".")
        parent = document.data
        location: Location = ()
        for name in outer:
            key = self._index(parent, name)
            location = (*location, key)
            if not isinstance(_item(parent, key), dict | list):
                self._spell_out(parent, key)
                document.origins.setdefault(location, self.origin)
            parent = parent[key]
        key = self._index(parent, last)
        self._set(parent, key)
        document.written_by((*location, key), self.origin)

    def _spell_out(self, parent: Any, key: Any) -> None:
        """Turn a short form, or nothing, into a mapping. A key that is nearly an existing one is more likely a typo."""
        current = _item(parent, key)
        if current is None and isinstance(parent, dict):
            hint = suggest(key, parent)
            if hint.startswith("Did you mean"):
                raise InputError(
                    f"{self.origin} {self.key}: the recipe has no '{key}'. {hint} "
                    f"To add it, set it whole: {key}={{...}}"
                )
        parent[key] = _spelt_out(current)

    def _index(self, parent: Any, name: str) -> Any:
        if not isinstance(parent, list):
            return name
        if not (name.isdecimal() and int(name) < len(parent)):
            raise InputError(
                f"{self.origin} {self.key}: '{name}' must be a position, from 0, in a list of {len(parent)}."
            )
        return int(name)

    def _set(self, parent: Any, key: Any) -> None:
        current = _item(parent, key)
        is_a_weight = self.key.endswith(f".losses.{key}") and isinstance(self.value, int | float)
        if self.value is None:
            if isinstance(parent, dict) and key not in parent:
                raise InputError(f"{self.origin} {self.key}: there is no '{key}' to remove. {suggest(key, parent)}")
            del parent[key]
        elif is_a_weight and isinstance(current, dict | Options):
            options = current if isinstance(current, dict) else _spelt_out(current)
            parent[key] = options | {"weight": self.value}  # a loss keeps its other options
        else:
            parent[key] = copy.deepcopy(self.value)


def _spelt_out(short: Any) -> dict[str, Any]:
    """Expand a bare name or weight, or a component that was given as an object, so that an option can be set in it."""
    if isinstance(short, Spec):
        return {"use": type(short), **copy.deepcopy(dict(short))}
    if isinstance(short, Options):
        return copy.deepcopy(dict(short))
    if short is None:
        return {}
    return {"use": short} if isinstance(short, str) else {"weight": short}


def _item(parent: Any, key: Any) -> Any:
    return parent[key] if isinstance(parent, list) else parent.get(key)

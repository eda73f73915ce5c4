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
        parent, keys = document.data, self.key.split(".")
        location: Location = ()
        for depth, name in enumerate(keys, 1):
            key = self._index(parent, name)
            location = (*location, key)
            current = parent[key] if isinstance(parent, list) else parent.get(key)
            if depth == len(keys):
                self._set(parent, key, current)
            elif current is None and (hint := suggest(name, parent)).startswith("Did you mean"):
                raise InputError(
                    f"{self.origin} {self.key}: the recipe has no '{name}'. {hint} "
                    f"To add it, set it whole: {name}={{...}}"
                )
            elif not isinstance(current, dict | list):
                parent[key] = parent = _spelt_out(current)
                document.origins.setdefault(location, self.origin)
            else:
                parent = current
        document.origins = {
            place: name for place, name in document.origins.items() if place[: len(location)] != location
        }
        document.origins[location] = self.origin

    def _index(self, parent: Any, name: str) -> Any:
        if not isinstance(parent, list):
            return name
        if not (name.isdecimal() and int(name) < len(parent)):
            raise InputError(
                f"{self.origin} {self.key}: '{name}' must be a position, from 0, in a list of {len(parent)}."
            )
        return int(name)

    def _set(self, parent: Any, key: Any, current: Any) -> None:
        if self.value is None:
            if isinstance(parent, dict) and key not in parent:
                raise InputError(f"{self.origin} {self.key}: there is no '{key}' to remove. {suggest(key, parent)}")
            del parent[key]
        elif isinstance(current, dict) and self.key.endswith(f".losses.{key}") and isinstance(self.value, int | float):
            current["weight"] = self.value  # a loss keeps its other options
        else:
            parent[key] = copy.deepcopy(self.value)


def _spelt_out(short: Any) -> dict[str, Any]:
    """Expand a bare name or weight, or a component that was given as an object, so that an option can be set in it."""
    if isinstance(short, Options):
        return {**({"use": type(short)} if isinstance(short, Spec) else {}), **copy.deepcopy(dict(short))}
    return {} if short is None else {"use" if isinstance(short, str) else "weight": short}

"""YAML as plain data that remembers its lines. No tag is honoured, so reading runs no code."""

import io
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, MappingNode, Node, ScalarNode, YAMLError

from deepcluster_core.data.text import decode
from deepcluster_core.errors import InputError
from deepcluster_core.interfaces.options import Location

MAX_BYTES = 100_000
MAX_NODES = 10_000
MAX_DEPTH = 20
STANDARD = "tag:yaml.org,2002:"
TYPED = {STANDARD + name for name in ("null", "bool", "int", "float")}
UNTYPED = {STANDARD + name for name in ("str", "timestamp", "merge", "value", "map", "seq")}


@dataclass
class Document:
    """Nested dicts, lists and scalars, with the origin of each and the problems found so far."""

    name: str
    data: Any = None
    origins: dict[Location, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)

    def complain(self, location: Location, text: str) -> None:
        """Note a problem, at the nearest place that the user wrote."""
        prefixes = (location[:length] for length in range(len(location), 0, -1))
        origin = next((self.origins[prefix] for prefix in prefixes if prefix in self.origins), self.name)
        self.problems.append(f"{origin} {'.'.join(map(str, location))}".rstrip() + f": {text}")

    def written_by(self, location: Location, origin: str) -> None:
        """Note that a value, with all that is inside it, now comes from elsewhere."""
        self.origins = {place: name for place, name in self.origins.items() if place[: len(location)] != location}
        self.origins[location] = origin

    def raise_problems(self) -> None:
        """Raise one `InputError` that lists every problem, if there is any."""
        if self.problems:
            raise InputError("\n".join(dict.fromkeys(self.problems)))


def read_text(path: Path) -> str:
    """Return a small file's text, however an editor encoded it."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} is larger than {MAX_BYTES:,} bytes, the limit for a recipe.")
    return decode(content, path, "cp1252")


def parse(text: str, name: str) -> Document:
    """Parse YAML 1.2, in which `1e-3` is a number and `no` is text."""
    document, yaml = Document(name), YAML()
    yaml.max_depth = MAX_DEPTH

    def plain(node: Node, location: Location) -> Any:
        if len(document.origins) > MAX_NODES or len(location) > MAX_DEPTH:  # aliases can multiply without end
            raise InputError(f"{name} expands to over {MAX_NODES:,} values or {MAX_DEPTH} levels, which is the limit.")
        if node.tag not in TYPED | UNTYPED:
            raise InputError(f"{_place(name, node)}: the tag '{node.tag}' is not allowed. A recipe is plain data.")
        if isinstance(node, ScalarNode):
            return YAML(typ="safe", pure=True).constructor.construct_object(node) if node.tag in TYPED else node.value
        if not isinstance(node, MappingNode):
            document.origins |= {(*location, index): _place(name, item) for index, item in enumerate(node.value)}
            return [plain(item, (*location, index)) for index, item in enumerate(node.value)]
        mapping = {}
        for key, value in node.value:
            if not isinstance(key, ScalarNode):
                raise InputError(f"{_place(name, key)}: a key must be a plain name.")
            inner = (*location, key.value)
            first = document.origins.get(inner)
            document.origins[inner] = _place(name, key)
            if key.value in mapping:
                document.complain(inner, f"duplicate key, first given at {first}. Remove or rename one.")
                document.origins[inner] = str(first)
            else:
                mapping[key.value] = plain(value, inner)
        return mapping

    try:
        root = yaml.compose(text)
        document.data = None if root is None else plain(root, ())
    except InputError:
        raise
    except (YAMLError, ValueError, KeyError, AssertionError) as error:
        raise InputError(_syntax_error(name, text, error)) from None
    return document


def dump(data: Any) -> str:
    """Write plain data as YAML, in its own order."""
    yaml, stream = YAML(), io.StringIO()
    yaml.default_flow_style, yaml.width = None, 120
    yaml.dump(data, stream)
    return stream.getvalue()


def _place(name: str, node: Node) -> str:
    return f"{name}:{node.start_mark.line + 1}"


def _syntax_error(name: str, text: str, error: Exception) -> str:
    mark = getattr(error, "problem_mark", None)
    if mark is None:
        return f"{name}: not valid YAML: {error}"
    lines = text.split("\n")
    nearby = lines[max(0, mark.line - 1) : mark.line + 1]
    hint = "Check the indentation, colons and brackets, here and just above."
    if any("\t" in line for line in nearby):
        hint = "Indent with spaces, not tabs."
    elif "\N{NO-BREAK SPACE}" in text or "```" in text:
        hint = "The file has no-break spaces or ``` lines, as text pasted from a web page does. Remove them."
    elif any(line.lstrip().startswith("- ") for line in nearby):
        hint = "A dash starts a list; remove it if this section is 'key: value' lines."
    return f"{name}:{mark.line + 1}: not valid YAML: {getattr(error, 'problem', error)}. {hint}"

"""Stages and updates that are written as lists, which no YAML tool will reorder."""

from typing import Any

from deepcluster_core.interfaces.options import Location
from deepcluster_core.recipe.document import Document


def name_the_lists(document: Document) -> None:
    """Turn each such list into a mapping by its entries' names, so that dotted keys and messages use those."""
    _name(document, document.data, ("stages",))
    stages = document.data.get("stages")
    for name, stage in stages.items() if isinstance(stages, dict) else ():
        if isinstance(stage, dict):
            _name(document, stage, ("stages", name, "updates"))


def _name(document: Document, holder: dict[str, Any], location: Location) -> None:
    key = str(location[-1])
    if not isinstance(holder.get(key), list):
        return
    named: dict[str, Any] = {}
    for index, entry in enumerate(holder[key]):
        name, options = _split(entry)
        if name is None or name in named:
            problem = "give this entry a name, as in '- name: pretrain'." if name is None else f"'{name}' comes twice."
            document.complain((*location, index), problem)
            continue
        named[name] = options
        _move_origins(document, (*location, index), (*location, name))
    holder[key] = named


def _split(entry: Any) -> tuple[str | None, Any]:
    """An entry is `{name: NAME, option: ...}`, or `{NAME: {option: ...}}`."""
    if not isinstance(entry, dict):
        return None, None
    if "name" in entry:
        return str(entry["name"]), {key: value for key, value in entry.items() if key != "name"}
    if len(entry) == 1 and not entry.keys() & {"use", "init", "updates", "start_from"}:
        return next(iter(entry.items()))
    return None, None


def _move_origins(document: Document, old: Location, new: Location) -> None:
    for place, origin in list(document.origins.items()):
        if place[: len(old)] == old:
            inner = place[len(old) :]
            document.origins[(*new, *(inner[1:] if inner[:1] == new[-1:] else inner))] = origin

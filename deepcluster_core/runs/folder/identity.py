"""What a run begins with, and what has changed since."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from deepcluster_core.data.dataset import Dataset
from deepcluster_core.data.rows import fingerprint_of
from deepcluster_core.errors import InputError
from deepcluster_core.recipe.document import Document
from deepcluster_core.recipe.loading import filled_in
from deepcluster_core.recipe.schema import Recipe, plain, validated
from deepcluster_core.registry.catalogue import Registry

FORMAT = 1
READING = 2  # of tables; version 0.1.0 made other features of them
MOST_CHANGES = 10
Identity = dict[str, Any]


def data_identity(dataset: Dataset) -> dict[str, Any]:
    """Return the number of rows, and a hash of each of the things that they have."""
    data = {"rows": dataset.x.shape[0], "values": dataset.fingerprint}
    for name, column in ("labels", dataset.labels), ("ids", dataset.ids), ("test rows", dataset.test):
        digest = hashlib.sha256()
        for value in () if column is None else column:
            digest.update(f"{value}\0".encode(errors="backslashreplace"))
        data[name] = digest.hexdigest()
    for name, side in dataset.side.items():
        data[f"side column '{name}'"] = fingerprint_of(side)
    if dataset.hints:
        data["hints"] = hashlib.sha256(repr(dataset.hints).encode()).hexdigest()
    if dataset.layout.columns:
        data["reading"] = READING
    return data


def source_hash(dataset: Dataset) -> str:
    """Return one hash of all that a source has read."""
    read = {key: value for key, value in data_identity(dataset).items() if key != "hints"}
    return hashlib.sha256(json.dumps(read).encode()).hexdigest()


def identity_of(recipe: Recipe, data: dict[str, Any], registry: Registry) -> Identity:
    """Return all that decides a run's result. Paths are left out, as their content counts instead."""
    weights = (Path(run, "model", "weights.npz") for run in sorted(recipe.earlier_runs))
    starts = [hashlib.sha256(file.read_bytes()).hexdigest() for file in weights if file.is_file()]
    plugins = dict(registry.file_hashes)
    return {"format": FORMAT, "recipe": _settings(recipe), "data": data, "starts": starts, "plugins": plugins}


def changes(before: Identity, now: Identity, registry: Registry) -> Iterator[str]:
    """Word each difference."""
    if before["format"] != FORMAT:
        yield "a newer dcluster began it"
        return
    yield from _differences(_with_new_options(before["recipe"], registry), now["recipe"])
    for name, digest in before.get("plugins", {}).items():
        if digest not in now["plugins"].values():
            yield f"the plugin {name} has changed, or is not given"
    changed = [key for key, value in now["data"].items() if before["data"].get(key) != value]
    if "reading" in changed:
        yield "version 0.1.0 began it, and made other features of a table; that version can finish it"
    elif "rows" in changed:
        counts = f"{before['data'].get('rows', 0):,} rows then, and {now['data']['rows']:,} now"
        yield f"the data has other {', '.join(changed)} ({counts})"
    elif changed:
        yield f"the data has other {', '.join(changed)}"
    if before["starts"] != now["starts"]:
        yield "a run that 'start_from' names has other weights"


def refuse(folder: Path, found: list[str]) -> None:
    """Raise one error with the changes, if there are any."""
    if found:
        lines = [f"  {change}" for change in found[:MOST_CHANGES]]
        if len(found) > MOST_CHANGES:
            lines.append("  ...")
        raise InputError("\n".join([f"Cannot resume {folder}:", *lines, "Undo that, or choose another --out."]))


def _settings(recipe: Recipe) -> dict[str, Any]:
    settings = plain(recipe)
    (settings["data"] or {}).pop("path", None)
    settings["hints"] = settings["hints"] and "given"
    del settings["score_every"]
    settings["evaluate"].sort(key=lambda evaluator: evaluator["use"])
    return settings


def _with_new_options(settings: dict[str, Any], registry: Registry) -> dict[str, Any]:
    """An option or a standard evaluator that a later release added is no change."""
    try:
        return _settings(filled_in(validated(Recipe, Document("the earlier recipe", settings), registry), registry))
    except InputError:  # such as a component that is no longer installed, which the comparison will name
        return settings


def _differences(before: Any, now: Any, key: str = "") -> Iterator[str]:
    """The order of stages and updates counts too."""
    if isinstance(before, list) and isinstance(now, list) and len(before) == len(now):
        before, now = dict(enumerate(before)), dict(enumerate(now))
    if not (isinstance(before, Mapping) and isinstance(now, Mapping)):
        if before != now:
            yield f"{key} was {json.dumps(before):.80}, and is {json.dumps(now):.80}"
        return
    if before.keys() == now.keys() and list(before) != list(now):
        yield f"{key} was in the order {', '.join(before)}"
    for name in {**before, **now}:
        yield from _differences(before.get(name), now.get(name), f"{key}.{name}".removeprefix("."))

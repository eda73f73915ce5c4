"""Reading a recipe: parse, override, validate, fill in. It loads no data and does not import Keras."""

import copy
import logging
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from deepcluster_core.errors import InputError
from deepcluster_core.interfaces.evaluator import Combiner, Counter, Evaluator
from deepcluster_core.interfaces.options import Options, not_a_mapping
from deepcluster_core.interfaces.source import Source
from deepcluster_core.recipe import checks
from deepcluster_core.recipe.document import Document, parse, read_text
from deepcluster_core.recipe.overrides import Override
from deepcluster_core.recipe.schema import VERSION, Recipe
from deepcluster_core.registry.catalogue import Registry

log = logging.getLogger("deepcluster")

O = TypeVar("O", bound=Options)  # noqa: E741
RecipeLike = str | os.PathLike[str] | Mapping[str, Any]
"""An installed recipe's name, a path, or the keys themselves, among whose values may be components."""


def load_recipe(
    reference: RecipeLike, registry: Registry, data: str | None = None, overrides: Iterable[Override] = ()
) -> Recipe:
    """Return a validated recipe, or raise one `InputError` with all its problems."""
    if isinstance(reference, str | os.PathLike):
        path = registry.recipe(os.fspath(reference))
        document, folder = parse(read_text(path), os.fspath(reference)), path.parent
    else:
        document, folder = Document("recipe", {"version": VERSION, **copy.deepcopy(dict(reference))}), Path.cwd()
    if not isinstance(document.data, dict):
        raise InputError(f"{reference} is not a recipe: {not_a_mapping(document.data)}")
    _anchor_paths(document.data, folder, registry)
    if data is not None:
        Override("data", choose_source(data, document.data.get("data"), registry), "--data").apply(document)
    for override in overrides:
        override.apply(document)
        _anchor_paths(document.data, Path.cwd(), registry)

    recipe = _filled_in(validated(Recipe, document, registry), registry)
    for location, text in checks.problems(recipe, registry):
        document.complain(location, text)
    document.raise_problems()
    return recipe


def validated(options: type[O], document: Document, registry: Registry) -> O:
    """Turn a document into options, or raise its problems."""
    try:
        result = options.model_validate(document.data, context=registry)
    except ValidationError as error:
        for detail in error.errors():
            document.complain(detail["loc"], detail["msg"])
    document.raise_problems()
    return result


def choose_source(reference: str, previous: Any, registry: Registry) -> dict[str, Any]:
    """Describe the data that a command line names. The recipe's options stay if the same source reads it."""
    path = Path(reference).expanduser()
    if reference in {source.name for source in registry.of_kind(Source) if "path" not in source.model_fields}:
        if path.exists():
            log.warning(f"'{reference}' is the installed data set. For the local one, write ./{reference}")
        return {"use": reference}
    if not path.exists():
        raise InputError(f"{reference} does not exist, and no data set has that name. 'dcluster list' shows them.")
    kept = previous if isinstance(previous, dict) else {"use": previous}
    entries = registry.components.get(str(kept.get("use")), [])
    if entries and getattr(entries[0].item, "accepts", lambda _: False)(path):
        return {**kept, "path": os.path.abspath(path)}
    reader = registry.reader(path)
    same = isinstance(kept.get("path"), str) and reader.accepts(Path(kept["path"]))
    return {**(kept if same else {}), "use": reader.name, "path": os.path.abspath(path)}


def _anchor_paths(recipe: dict[str, Any], folder: Path, registry: Registry) -> None:
    """Make the paths of the data and of earlier runs absolute, so that the saved recipe runs from anywhere."""
    data = recipe.get("data")
    if (
        isinstance(data, str)
        and data not in registry.components
        and (not data.isidentifier() or (folder / data).exists())
    ):
        recipe["data"] = data = {"path": data}
    stages = recipe["stages"].values() if isinstance(recipe.get("stages"), dict) else []
    earlier = [(stage.get("start_from"), "run") for stage in stages if isinstance(stage, dict)]
    for holder, key in (data, "path"), *earlier:
        if isinstance(holder, dict) and isinstance(holder.get(key), str):
            holder[key] = os.path.abspath(folder / os.path.expanduser(holder[key]))


def _filled_in(recipe: Recipe, registry: Registry) -> Recipe:
    choices, listed = checks.assigners(recipe), {evaluator.name for evaluator in recipe.evaluate}
    roles = {
        recipe.task: True,
        "report": recipe.report,
        "repeats": recipe.repeats > 1 and not recipe.evaluators(Combiner),
        "auto": recipe.clusters == "auto" and not recipe.evaluators(Counter),
    }
    standard = [
        spec()
        for role in roles
        if roles[role]
        for spec in registry.standard(Evaluator, role)
        if spec.name not in listed
    ]
    assign = recipe.assign or (choices[0] if len(choices) == 1 else None)
    return recipe.model_copy(update={"assign": assign, "evaluate": [*standard, *recipe.evaluate]})

"""Reading a recipe: parse, override, validate, fill in. It loads no data and does not import Keras."""

import copy
import itertools
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from deepcluster_core.errors import InputError
from deepcluster_core.interfaces.evaluator import Chooser, Combiner, Counter, Evaluator
from deepcluster_core.interfaces.keras_file import with_keras_paths
from deepcluster_core.interfaces.options import Location, not_a_mapping
from deepcluster_core.recipe import checks
from deepcluster_core.recipe.document import Document, parse, read_text
from deepcluster_core.recipe.lists import name_the_lists
from deepcluster_core.recipe.overrides import Override
from deepcluster_core.recipe.schema import VERSION, Recipe, validated
from deepcluster_core.recipe.sources import source_options
from deepcluster_core.registry.catalogue import Registry

RecipeLike = str | os.PathLike[str] | Mapping[str, Any]
"""An installed recipe's name, a path, or the keys themselves, among whose values may be components."""


def load_recipe(
    reference: RecipeLike, registry: Registry, data: str | None = None, overrides: Sequence[Override] = ()
) -> Recipe:
    """Return a validated recipe, or raise one `InputError` with all its problems."""
    document, folder = _read(reference, registry)
    name_the_lists(document)
    _anchor_paths(document.data, folder, registry)
    if data is not None:
        options = source_options(data, document.data.get("data"), overrides, registry)
        Override("data", options, "--data").apply(document)
    for override in overrides:
        override.apply(document)
        name_the_lists(document)
        _anchor_paths(document.data, Path.cwd(), registry)
    recipe = _checked(document, registry)
    _check_not_overruled(overrides, recipe)
    candidates_of(recipe, registry, document.origins)
    return recipe


def candidates_of(recipe: Recipe, registry: Registry, origins: Mapping[Location, str] = {}) -> dict[str, Recipe]:
    """Return each candidate as a validated recipe. A recipe that has none is its own, under an empty name."""
    if not recipe.candidates:
        return {"": recipe}
    candidates, problems = {}, []
    for name in recipe.candidates:
        origin = f"{origins.get(('candidates', name), '')} candidates.{name}:".lstrip()
        try:
            candidates[name] = _candidate(recipe, name, origin, registry)
        except InputError as error:
            problems.append(str(error))
    if problems:
        raise InputError("\n".join(problems))
    return candidates


def _candidate(recipe: Recipe, name: str, origin: str, registry: Registry) -> Recipe:
    settings = recipe.candidates[name]
    if recipe.clusters is None and "clusters" not in settings:
        raise InputError(
            f"{origin} this needs a number of clusters. Give 'clusters' here, or at the top of the recipe."
        )
    document = Document(origin, copy.deepcopy(dict(recipe) | {"candidates": {}}))
    for key, value in settings.items():
        Override(key, value, origin).apply(document)
        name_the_lists(document)
    try:
        candidate = _checked(document, registry)
    except InputError as error:
        whole = [key for key in ("model", "stages") if key in settings]
        hints = [f"'{key}' replaces all of the recipe's. To change one entry, write '{key}.NAME'." for key in whole]
        raise InputError("\n".join([str(error), *hints])) from None
    if not candidate.earlier_runs <= recipe.earlier_runs:
        raise InputError(f"{origin} a candidate cannot start from a run of its own. Name the run under 'stages'.")
    return candidate


def _read(reference: RecipeLike, registry: Registry) -> tuple[Document, Path]:
    """Return the document, and the folder that its paths are relative to."""
    if not isinstance(reference, str | os.PathLike):
        return Document("recipe", {"version": VERSION, **copy.deepcopy(dict(reference))}), Path.cwd()
    path = registry.recipe(os.fspath(reference))
    document = parse(read_text(path), os.fspath(reference))
    if not isinstance(document.data, dict):
        raise InputError(f"{reference} is not a recipe: {not_a_mapping(document.data)}")
    return document, path.parent


def _checked(document: Document, registry: Registry) -> Recipe:
    recipe = filled_in(validated(Recipe, document, registry), registry)
    problems = checks.candidate_problems(recipe) if recipe.candidates else checks.problems(recipe, registry)
    for location, text in problems:
        document.complain(location, text)
    document.raise_problems()
    return recipe


def _check_not_overruled(overrides: Sequence[Override], recipe: Recipe) -> None:
    for name, settings in recipe.candidates.items():
        for override, key in itertools.product(overrides, settings):
            if override.key == key or override.key.startswith(f"{key}."):
                raise InputError(f"The candidate '{name}' sets {key}, so {override.origin} cannot also set it.")


def _anchor_paths(recipe: dict[str, Any], folder: Path, registry: Registry) -> None:
    """Make every path absolute, so that the saved recipe runs from anywhere."""
    data = recipe.get("data")
    if isinstance(data, str) and data not in registry.components:
        is_a_path = not data.isidentifier() or (folder / data).exists()
        if is_a_path:
            recipe["data"] = {"path": data}
    _anchor(recipe.get("data"), "path", folder)
    _anchor(recipe, "hints", folder)
    for key in "model", "candidates":
        if key in recipe:
            recipe[key] = with_keras_paths(recipe[key], folder)
    if isinstance(recipe.get("stages"), dict):
        for stage in recipe["stages"].values():
            if isinstance(stage, dict):
                _anchor(stage.get("start_from"), "run", folder)


def _anchor(holder: Any, key: str, folder: Path) -> None:
    if isinstance(holder, dict) and isinstance(holder.get(key), str):
        holder[key] = os.path.abspath(folder / os.path.expanduser(holder[key]))


def filled_in(recipe: Recipe, registry: Registry) -> Recipe:
    """Add the standard evaluators, and name the part that gives the result if only one can."""
    listed = {evaluator.name for evaluator in recipe.evaluate}
    standard = [spec for role in _open_roles(recipe) for spec in registry.standard(Evaluator, role)]
    evaluators = [spec() for spec in standard if spec.name not in listed]
    assign, choices = recipe.assign, checks.assigners(recipe)
    if not assign and len(choices) == 1 and not recipe.candidates:
        assign = choices[0]
    return recipe.model_copy(update={"assign": assign, "evaluate": [*evaluators, *recipe.evaluate]})


def _open_roles(recipe: Recipe) -> Iterator[str]:
    yield recipe.task
    if recipe.report:
        yield "report"
    if recipe.repeats > 1 and not recipe.evaluators(Combiner):
        yield "repeats"
    if recipe.bounds and not recipe.evaluators(Counter):
        yield "auto"
    if recipe.candidates and not recipe.evaluators(Chooser):
        yield "candidates"

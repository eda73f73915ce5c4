"""The runs of a sweep: each recipe on each data set, with each choice of settings and each seed."""

import itertools
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from deepcluster_core.errors import InputError
from deepcluster_core.recipe.loading import load_recipe
from deepcluster_core.recipe.overrides import Override
from deepcluster_core.recipe.schema import Recipe
from deepcluster_core.recipe.sources import source_options
from deepcluster_core.recipe.variants import Variant, check_count
from deepcluster_core.registry.catalogue import Registry


@dataclass(frozen=True)
class Planned:
    """One run, and what the tables call it."""

    recipe: Recipe
    recipe_name: str
    data_name: str
    case: str
    """The case's name, and any other settings but the seed."""
    variant: Variant
    settings: dict[str, Any]


def plan(
    recipes: Sequence[str],
    data: Sequence[str],
    shared: Sequence[Override],
    variants: Sequence[Variant],
    seeds: int | None,
    registry: Registry,
) -> list[Planned]:
    """Return the validated runs. `seeds` count from the one that is shared, or else from 0."""
    varied = {override.key for variant in variants for override in variant.overrides}
    fixed = {override.key: override.value for override in shared}
    if both := sorted(varied & {*fixed, *(["seed"] if seeds else [])}):
        raise InputError(f"The sweep varies {', '.join(both)}, so the command line cannot also fix it.")
    first = fixed.get("seed", 0)
    each_seed = [[Override("seed", first + number, "--seeds")] for number in range(seeds)] if seeds else [[]]

    methods = _methods(list(dict.fromkeys(recipes)), variants, registry)
    sets: list[str | None] = [*dict.fromkeys(data)] or [None]
    if len(methods) * len(sets) * len(each_seed) == 1 and not (varied or seeds):
        raise InputError("A sweep needs settings to vary: several recipes or --data, --seeds, --grid or --cases.")
    check_count(len(methods) * len(sets) * len(each_seed))

    recipe_names = _short_names({reference: reference for reference, _ in methods})
    data_names = _short_names({one: _with_options(one)[0] for one in sets if one})
    runs = []
    for (reference, variant), one, seed in itertools.product(methods, sets, each_seed):
        path, own = _with_options(one) if one else (None, [])
        suited = _suited(shared, path, registry) if path and len(sets) > 1 else shared
        recipe = load_recipe(reference, registry, path, [*suited, *own, *variant.overrides, *seed])
        settings = {override.key: _cell(override.value) for override in (*variant.overrides, *seed)}
        unnamed = [f"{key}={value}" for key, value in settings.items() if key not in {"seed", *variant.named_keys}]
        case = ", ".join(filter(None, [variant.name, *unnamed]))
        shown = {key: value for key, value in settings.items() if key == "seed" or key not in variant.named_keys}
        data_name = data_names[one] if one else _name_of_the_data(recipe)
        runs.append(Planned(recipe, recipe_names[reference], data_name, case, variant, shown))
    return runs


def _methods(recipes: Sequence[str], variants: Sequence[Variant], registry: Registry) -> list[tuple[str, Variant]]:
    """A case that names its recipe is for that one alone."""
    if not recipes:
        if not all(variant.recipe for variant in variants):
            raise InputError("Name a recipe or several, or give --cases of which each has a 'recipe'.")
        return [(str(variant.recipe), variant) for variant in variants]

    methods = []
    for reference in recipes:
        file = registry.recipe(reference).resolve()
        own = [one for one in variants if one.recipe is None or registry.recipe(one.recipe).resolve() == file]
        if not own:
            raise InputError(f"Each of the cases names its recipe, and none names '{reference}'.")
        methods += [(reference, variant) for variant in own]
    return methods


def _with_options(data: str) -> tuple[str, list[Override]]:
    """Read a name or a path, or a mapping such as {path: a.csv, label: class}."""
    if not data.startswith("{"):
        return data, []
    options = Override.parse(f"data={data}", "--data").value
    if "path" not in options:
        raise InputError(f"--data {data}: a mapping needs a 'path'.")
    return str(options.pop("path")), [Override(f"data.{key}", value, "--data") for key, value in options.items()]


def _suited(shared: Sequence[Override], data: str, registry: Registry) -> list[Override]:
    """A data set with a name has its own labels, so --label and the like are for the files beside it."""
    is_a_file = "path" in source_options(data, None, shared, registry)
    return [override for override in shared if is_a_file or not override.key.startswith("data.")]


def _short_names(paths: Mapping[str, str]) -> dict[str, str]:
    """Call each thing by its path without the folders and the suffixes, unless two would then be alike."""
    short = {one: Path(Path(os.path.abspath(path)).name.removesuffix(".gz")).stem for one, path in paths.items()}
    return {one: name if list(short.values()).count(name) == 1 else one for one, name in short.items()}


def _name_of_the_data(recipe: Recipe) -> str:
    reference = getattr(recipe.data, "path", None) or getattr(recipe.data, "name", "")
    return _short_names({reference: reference})[reference]


def _cell(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, list | dict | bool | None) else value

"""The settings of a sweep: a grid, a list of cases, or the product of both."""

import itertools
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from deepcluster_core.errors import InputError
from deepcluster_core.recipe.document import parse, read_text
from deepcluster_core.recipe.overrides import Override

MAX_RUNS = 1_000


@dataclass(frozen=True)
class Variant:
    """One choice of settings."""

    overrides: Sequence[Override] = ()
    name: str = ""
    """That of its case, if the case has one."""
    recipe: str | None = None
    """The one that its case is for, if it is not for all."""
    named_keys: frozenset[str] = frozenset()
    """The keys that the name stands for."""


def variants(grid: Sequence[str], cases: Path | None) -> list[Variant]:
    """Return each combination. The last axis changes fastest."""
    axes = [_cases(cases) if cases else [Variant()], *map(_axis, grid)]
    check_count(math.prod(map(len, axes)))
    axes_of = Counter[str]()
    for axis in axes:
        axes_of.update({override.key for variant in axis for override in variant.overrides})
    if twice := sorted(key for key in axes_of if axes_of[key] > 1):
        raise InputError(f"The sweep varies {', '.join(twice)} twice. Give all of a key's values in one place.")
    return [
        Variant([one for part in (case, *rest) for one in part.overrides], case.name, case.recipe, case.named_keys)
        for case, *rest in itertools.product(*axes)
    ]


def check_count(runs: int) -> None:
    """Refuse a sweep past the limit."""
    if runs > MAX_RUNS:
        raise InputError(f"These settings make {runs:,} runs, and the limit is {MAX_RUNS:,}.")


def _axis(text: str) -> list[Variant]:
    key, _, values = text.partition("=")
    if not (key.strip() and values.strip()):
        raise InputError(f"--grid takes key.path=a,b, such as seed=0,1,2, not '{text}'.")
    listed = Override.parse(f"{key}=[{values}]", "--grid").value
    return [Variant([Override(key.strip(), value, "--grid")]) for value in listed]


def _cases(path: Path) -> list[Variant]:
    """Cases are a list, or a mapping by their names."""
    document = parse(read_text(path), str(path))
    document.raise_problems()
    cases: Any = dict(enumerate(document.data)) if isinstance(document.data, list) else document.data
    if not (isinstance(cases, dict) and cases and all(isinstance(case, dict) for case in cases.values())):
        raise InputError(f"{path} must be a list with a line per run, such as: - {{seed: 1, stages.cluster.epochs: 5}}")

    found = []
    for place, case in cases.items():
        name, recipe = str(case.pop("name", place if isinstance(place, str) else "")), case.pop("recipe", None)
        if recipe is not None:
            recipe = str(path.parent / str(recipe) if (path.parent / str(recipe)).is_file() else recipe)
        overrides = [Override(key, value, document.origins[place, key]) for key, value in case.items()]
        found.append(Variant(overrides, name, recipe, frozenset(case if name else ())))

    names = Counter((case.name, case.recipe) for case in found if case.name)
    if twice := [name for (name, _), count in names.items() if count > 1]:
        raise InputError(f"{path} has two cases called '{twice[0]}'. Rename one.")
    return found

"""The settings of a sweep: a grid, a list of cases, or the product of both."""

import itertools
import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from deepcluster_core.errors import InputError
from deepcluster_core.recipe.document import parse, read_text
from deepcluster_core.recipe.overrides import Override

MAX_RUNS = 1_000
Variant = list[Override]


def variants(grid: Sequence[str], cases: Path | None) -> list[Variant]:
    """Return each run's overrides. The last axis changes fastest."""
    axes = [_axis(text) for text in grid]
    if cases:
        axes.insert(0, _cases(cases))
    if not axes:
        raise InputError("A sweep needs settings: --grid key.path=a,b or --cases FILE.")
    count = math.prod(map(len, axes))
    if count > MAX_RUNS:
        raise InputError(f"These settings make {count:,} runs, and the limit is {MAX_RUNS:,}.")
    axes_of = Counter[str]()
    for axis in axes:
        axes_of.update({override.key for variant in axis for override in variant})
    if twice := sorted(key for key in axes_of if axes_of[key] > 1):
        raise InputError(f"The sweep varies {', '.join(twice)} twice. Give all of a key's values in one place.")
    return [list(itertools.chain(*choice)) for choice in itertools.product(*axes)]


def _axis(text: str) -> list[Variant]:
    key, _, values = text.partition("=")
    if not (key.strip() and values.strip()):
        raise InputError(f"--grid takes key.path=a,b, such as seed=0,1,2, not '{text}'.")
    return [[Override(key.strip(), value, "--grid")] for value in Override.parse(f"{key}=[{values}]", "--grid").value]


def _cases(path: Path) -> list[Variant]:
    document = parse(read_text(path), str(path))
    document.raise_problems()
    cases = document.data
    if not (isinstance(cases, list) and cases and all(isinstance(case, dict) for case in cases)):
        raise InputError(f"{path} must be a list with a line per run, such as: - {{seed: 1, stages.cluster.epochs: 5}}")
    return [
        [Override(key, value, document.origins[index, key]) for key, value in case.items()]
        for index, case in enumerate(cases)
    ]

"""`dcluster sweep`: many runs of one recipe, compared in one table."""

import contextlib
import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from deepcluster_core.errors import InputError, describe
from deepcluster_core.recipe.loading import load_recipe
from deepcluster_core.recipe.overrides import Override
from deepcluster_core.recipe.schema import Recipe
from deepcluster_core.recipe.variants import Variant
from deepcluster_core.registry.catalogue import Registry, installed
from deepcluster_core.runs import files
from deepcluster_core.runs.preparing import adapted, check_ready, load, prepare
from deepcluster_core.runs.running import run_recipe

log = logging.getLogger("deepcluster")

Line = dict[str, Any]


def run_sweep(
    reference: str,
    data: str | None,
    shared: Sequence[Override],
    variants: Sequence[Variant],
    out: Path | None,
    jobs: int,
) -> tuple[Path, list[Line]]:
    """Run every variant, and return the sweep's folder and the lines of its `sweep.csv`.

    The table is rewritten after each run, and stays in the order of the settings: scores choose nothing.
    """
    from joblib import Parallel, delayed

    files.check_unused(out)
    if both := {o.key for o in shared} & {o.key for variant in variants for o in variant}:
        raise InputError(f"The sweep varies {', '.join(sorted(both))}, so the command line cannot also fix it.")
    recipes = [load_recipe(reference, installed(), data, [*shared, *variant]) for variant in variants]
    _check_data(recipes)
    folder = files.create_folder(out, f"{Path(reference).stem}-sweep")
    keys = dict.fromkeys(override.key for variant in variants for override in variant)
    lines: list[Line] = [
        {"run": f"run-{number:03}", "status": "unfinished", **keys, **{o.key: _cell(o.value) for o in variant}}
        for number, variant in enumerate(variants, 1)
    ]
    files.write_records(folder / "sweep.csv", lines)
    log.info(f"Sweeping {len(lines)} run(s) into {folder}")
    tasks = (
        delayed(_attempt)(installed(), index, recipe, folder.resolve() / lines[index]["run"])
        for index, recipe in enumerate(recipes)
    )
    for done, (index, result) in enumerate(Parallel(min(jobs, len(lines)), return_as="generator_unordered")(tasks), 1):
        lines[index] |= result
        files.write_records(folder / "sweep.csv", lines)
        log.info(f"[{done}/{len(lines)}] {lines[index]['run']} {result['status']} {result.get('error', '')}".rstrip())
    return folder, lines


def _check_data(recipes: Sequence[Recipe]) -> None:
    """Data that no run could use is one error now, not a table of failures."""
    for number, recipe in enumerate(recipes, 1):
        with contextlib.suppress(*[InputError] * (number < len(recipes))):
            check_ready(recipe)
            dataset = load(recipe.data)
            prepare(adapted(recipe, dataset, installed()), dataset)
            return


def _attempt(registry: Registry, index: int, recipe: Recipe, folder: Path) -> tuple[int, Line]:
    """Run in a worker. A failure comes back as a line."""
    try:
        finished = run_recipe(recipe, registry, folder, jobs=1)
    except Exception as error:
        return index, {"status": "failed", "error": describe(error)}
    return index, {"status": "done", **finished.headline}


def _cell(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, list | dict | bool | None) else value

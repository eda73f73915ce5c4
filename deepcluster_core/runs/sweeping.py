"""`dcluster sweep`: many runs of one recipe, compared in one table."""

import contextlib
import functools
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
from deepcluster_core.runs.resuming import check_resumable, differences, offering_to_resume, refuse_changes, settings_of
from deepcluster_core.runs.running import run_recipe
from deepcluster_core.runs.workers import Workers

log = logging.getLogger("deepcluster")

Line = dict[str, Any]
SETTINGS_FILE = "recipes.json"


def run_sweep(
    reference: str,
    data: str | None,
    shared: Sequence[Override],
    variants: Sequence[Variant],
    out: Path | None,
    workers: Workers,
    resume: bool,
) -> tuple[Path, list[Line]]:
    """Run every variant, and return the sweep's folder and the lines of its `sweep.csv`.

    The table is rewritten after each run, and stays in the order of the settings: scores choose nothing.
    """
    check_resumable(out, resume)
    earlier = out if resume and out and (out / SETTINGS_FILE).exists() else None
    files.check_unused(None if earlier else out)
    if both := {o.key for o in shared} & {o.key for variant in variants for o in variant}:
        raise InputError(f"The sweep varies {', '.join(sorted(both))}, so the command line cannot also fix it.")
    recipes = [load_recipe(reference, installed(), data, [*shared, *variant]) for variant in variants]
    settings = {f"run-{number:03}": settings_of(recipe) for number, recipe in enumerate(recipes, 1)}
    if earlier:
        refuse_changes(earlier, list(differences(json.loads((earlier / SETTINGS_FILE).read_bytes()), settings)))
    _check_data(recipes)
    folder = earlier or files.create_folder(out, f"{Path(reference).stem}-sweep")
    with files.whole_file(folder / SETTINGS_FILE) as file:
        json.dump(settings, file, indent=2)
    keys = dict.fromkeys(override.key for variant in variants for override in variant)
    lines: list[Line] = [
        {"run": name, "status": "unfinished", **keys, **{o.key: _cell(o.value) for o in variant}}
        for name, variant in zip(settings, variants, strict=True)
    ]
    files.write_records(folder / "sweep.csv", lines)
    log.info(f"Sweeping {len(lines)} run(s) into {folder}")
    tasks = [
        functools.partial(_attempt, installed(), recipe, folder.resolve() / name)
        for name, recipe in zip(settings, recipes, strict=True)
    ]
    with offering_to_resume(folder), contextlib.closing(workers.run(tasks, folder.resolve(), default=1)) as results:
        for done, (index, result) in enumerate(results, 1):
            (line := lines[index]).update(result)
            files.write_records(folder / "sweep.csv", lines)
            log.info(f"[{done}/{len(lines)}] {line['run']} {line['status']} {line.get('error', '')}".rstrip())
    return folder, lines


def _check_data(recipes: Sequence[Recipe]) -> None:
    """Data that no run could use is one error now, not a table of failures."""
    for number, recipe in enumerate(recipes, 1):
        with contextlib.suppress(*[InputError] * (number < len(recipes))):
            check_ready(recipe)
            dataset = load(recipe.data)
            prepare(adapted(recipe, dataset, installed()), dataset)
            return


def _attempt(registry: Registry, recipe: Recipe, folder: Path) -> Line:
    """Run in a worker, or go on from where a lost one stopped. A failure comes back as a line."""
    try:
        return {"status": "done", **run_recipe(recipe, registry, folder, Workers(1), resume=True).headline}
    except Exception as error:
        return {"status": "failed", "error": describe(error)}


def _cell(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, list | dict | bool | None) else value

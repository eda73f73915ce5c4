"""`dcluster sweep`: many runs of one recipe, compared in one table."""

import contextlib
import functools
import itertools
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
from deepcluster_core.runs.identity import Identity, changes, data_identity, identity_of, refuse
from deepcluster_core.runs.preparing import adapted, check_ready, load, prepare
from deepcluster_core.runs.resuming import check_resumable, locked, offering_to_resume, read_record
from deepcluster_core.runs.running import run_recipe
from deepcluster_core.runs.sheets import write_records
from deepcluster_core.runs.workers import Workers

log = logging.getLogger("deepcluster")

Line = dict[str, Any]
SETTINGS_FILE = "recipes.json"
MOST_TABLES = 9


def run_sweep(
    reference: str,
    data: str | None,
    shared: Sequence[Override],
    variants: Sequence[Variant],
    out: Path | None,
    workers: Workers,
    resume: bool,
) -> tuple[Path, list[Line]]:
    """Run every variant, and return the path and the lines of the sweep's table.

    The table is rewritten after each run, and stays in the order of the settings: scores choose nothing.
    """
    check_resumable(out, resume)
    earlier = out if resume and out and (out / SETTINGS_FILE).exists() else None
    files.check_unused(None if earlier else out)
    if both := {o.key for o in shared} & {o.key for variant in variants for o in variant}:
        raise InputError(f"The sweep varies {', '.join(sorted(both))}, so the command line cannot also fix it.")
    recipes = [load_recipe(reference, installed(), data, [*shared, *variant]) for variant in variants]
    identities = _identities(recipes)
    if earlier:
        refuse(earlier, _changes(read_record(earlier / SETTINGS_FILE), identities))
    folder = earlier or files.create_folder(out, f"{Path(reference).stem}-sweep")
    keys = dict.fromkeys(override.key for variant in variants for override in variant)
    lines: list[Line] = [
        {"run": name, "status": "unfinished", **keys, **{o.key: _cell(o.value) for o in variant}}
        for name, variant in zip(identities, variants, strict=True)
    ]
    tasks = [
        functools.partial(_attempt, installed(), recipe, folder.resolve() / name)
        for name, recipe in zip(identities, recipes, strict=True)
    ]
    with locked(folder), offering_to_resume(folder):
        with files.whole_file(folder / SETTINGS_FILE) as file:
            json.dump(identities, file, indent=2)
        table = _write_table(folder, lines)
        log.info(f"Sweeping into {folder}")
        with contextlib.closing(workers.run(tasks, folder.resolve(), default=1)) as results:
            for done, (index, result) in enumerate(results, 1):
                (line := lines[index]).update(result)
                table = _write_table(folder, lines)
                log.info(f"[{done}/{len(lines)}] {line['run']} {line['status']} {line.get('error', '')}".rstrip())
    return table, lines


def _write_table(folder: Path, lines: Sequence[Line]) -> Path:
    """On Windows a file that is open in Excel cannot be replaced, and that is no reason to end a sweep."""
    tables = [folder / "sweep.csv", *(folder / f"sweep-{copy}.csv" for copy in range(2, MOST_TABLES + 1))]
    for table, substitute in itertools.pairwise(tables):
        try:
            write_records(table, lines)
            return table
        except PermissionError:
            if not table.exists():
                raise
            log.warning(f"{table} is open in another program, so the table goes to {substitute.name}.")
    write_records(tables[-1], lines)
    return tables[-1]


def _identities(recipes: Sequence[Recipe]) -> dict[str, Identity]:
    """Read each source once. Data that no run could use is one error now, not a table of failures."""
    data: dict[str, dict[str, Any]] = {}
    usable = False
    for recipe in recipes:
        with contextlib.suppress(*[InputError] * (usable or recipe is not recipes[-1])):
            if usable and repr(recipe.data) in data:
                continue
            check_ready(recipe)
            data[repr(recipe.data)] = data_identity(dataset := load(recipe.data))
            usable = usable or bool(prepare(adapted(recipe, dataset, installed()), dataset))
    identities = (identity_of(recipe, data.get(repr(recipe.data), {}), installed()) for recipe in recipes)
    return {f"run-{number:03}": identity for number, identity in enumerate(identities, 1)}


def _changes(before: dict[str, Identity], now: dict[str, Identity]) -> list[str]:
    if len(before) != len(now):
        return [f"it had {len(before)} runs, and has {len(now)}"]
    first = {change: name for name in reversed(now) for change in changes(before[name], now[name], installed())}
    return sorted(f"{name}: {change}" for change, name in first.items())


def _attempt(registry: Registry, recipe: Recipe, folder: Path) -> Line:
    """Run in a worker, or go on from where a lost one stopped. A failure comes back as a line."""
    try:
        return {"status": "done", **run_recipe(recipe, registry, folder, Workers(1), resume=True).headline}
    except Exception as error:
        return {"status": "failed", "error": describe(error)}


def _cell(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, list | dict | bool | None) else value

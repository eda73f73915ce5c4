"""`dcluster sweep`: many runs of one recipe, compared in one table."""

import contextlib
import functools
import itertools
import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from deepcluster_core import files
from deepcluster_core.errors import InputError, describe
from deepcluster_core.recipe.loading import load_recipe
from deepcluster_core.recipe.overrides import Override
from deepcluster_core.recipe.schema import Recipe
from deepcluster_core.recipe.sources import load
from deepcluster_core.recipe.variants import Variant
from deepcluster_core.registry.catalogue import Registry, installed
from deepcluster_core.runs.folder.identity import Identity, changes, data_identity, identity_of, refuse
from deepcluster_core.runs.folder.paths import check_unused, create_folder
from deepcluster_core.runs.folder.sheets import write_records
from deepcluster_core.runs.folder.state import check_resumable, locked, offering_to_resume, read_record
from deepcluster_core.runs.run import run_recipe
from deepcluster_core.training.candidates import check_ready, prepare_candidates
from deepcluster_core.training.workers import Workers

log = logging.getLogger("deepcluster")

Line = dict[str, Any]
SETTINGS_FILE = "recipes.json"
MOST_TABLES = 9


@dataclass(frozen=True)
class Swept:
    """A sweep that has ended."""

    table: Path
    lines: list[Line]
    recipes: list[Recipe]


def run_sweep(
    reference: str,
    data: str | None,
    shared: Sequence[Override],
    variants: Sequence[Variant],
    out: Path | None,
    workers: Workers,
    resume: bool,
) -> Swept:
    """Run every variant. The table is rewritten after each run, in the order of the settings: scores choose nothing."""
    check_resumable(out, resume)
    earlier = out if resume and out and (out / SETTINGS_FILE).exists() else None
    if not earlier:
        check_unused(out)
    varied = list(dict.fromkeys(override.key for variant in variants for override in variant))
    if both := sorted({override.key for override in shared} & set(varied)):
        raise InputError(f"The sweep varies {', '.join(both)}, so the command line cannot also fix it.")
    recipes = [load_recipe(reference, installed(), data, [*shared, *variant]) for variant in variants]
    identities = _identities(recipes)
    if earlier:
        refuse(earlier, _changes(read_record(earlier / SETTINGS_FILE), identities))
    folder = earlier or create_folder(out, f"{Path(reference).stem}-sweep")
    lines = [_first_line(name, variant, varied) for name, variant in zip(identities, variants, strict=True)]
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
                line = lines[index]
                line.update(result)
                table = _write_table(folder, lines)
                log.info(f"[{done}/{len(lines)}] {line['run']} {line['status']} {line.get('error', '')}".rstrip())
    return Swept(table, lines, recipes)


def _first_line(name: str, variant: Variant, varied: Sequence[str]) -> Line:
    settings = dict.fromkeys(varied) | {override.key: _cell(override.value) for override in variant}
    return {"run": name, "status": "unfinished", **settings}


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
        source = repr(recipe.data)
        if usable and source in data:
            continue
        try:
            check_ready(recipe, installed())
            dataset = load(recipe.data)
            data[source] = data_identity(dataset)
            if not usable:
                prepare_candidates(recipe, dataset, installed())
                usable = True
        except InputError:
            if not usable and recipe is recipes[-1]:
                raise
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
        return {"status": "done", **run_recipe(recipe, registry, folder, Workers(1), resume=True).numbers}
    except Exception as error:
        return {"status": "failed", "error": describe(error)}


def _cell(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, list | dict | bool | None) else value

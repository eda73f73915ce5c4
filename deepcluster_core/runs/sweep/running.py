"""Doing a sweep's runs, and keeping its tables up to date."""

import contextlib
import functools
import itertools
import json
import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from deepcluster_core import files
from deepcluster_core.errors import InputError, describe
from deepcluster_core.recipe.schema import Recipe
from deepcluster_core.recipe.sources import adapted, load, with_hints
from deepcluster_core.registry.catalogue import Registry, installed
from deepcluster_core.runs.folder.identity import Identity, changes, data_identity, identity_of, refuse
from deepcluster_core.runs.folder.paths import check_unused, create_folder
from deepcluster_core.runs.folder.pretraining import pretraining_key
from deepcluster_core.runs.folder.sheets import write_records
from deepcluster_core.runs.folder.state import check_resumable, locked, offering_to_resume, read_record
from deepcluster_core.runs.run import run_recipe
from deepcluster_core.runs.sweep.plan import Planned
from deepcluster_core.runs.sweep.summary import Summary, as_latex, as_markdown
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
    summary: Summary


def run_sweep(runs: Sequence[Planned], out: Path | None, workers: Workers, resume: bool, tensorboard: bool) -> Swept:
    """Do every run. The tables are rewritten after each, in the order of the settings: scores choose nothing."""
    check_resumable(out, resume)
    earlier = out if resume and out and (out / SETTINGS_FILE).exists() else None
    if not earlier:
        check_unused(out)
    identities = _identities(runs)
    if earlier:
        refuse(earlier, _changes(read_record(earlier / SETTINGS_FILE), identities))

    folder = earlier or create_folder(out, f"{runs[0].recipe_name}-sweep")
    lines = _first_lines(list(identities), runs)
    numbers: list[dict[str, float] | None] = [None] * len(runs)
    with locked(folder), offering_to_resume(folder):
        with files.whole_file(folder / SETTINGS_FILE) as file:
            json.dump(identities, file, indent=2)
        table = _write_table(folder / "sweep.csv", lines)
        log.info(f"Sweeping into {folder}")
        folders = [folder.resolve() / name for name in identities]
        for done, (index, result) in enumerate(_results(runs, folders, workers, tensorboard), 1):
            line = lines[index]
            line.update(
                {"status": "failed", "error": result} if isinstance(result, str) else {"status": "done", **result}
            )
            numbers[index] = None if isinstance(result, str) else result
            table, summary = _write_table(folder / "sweep.csv", lines), Summary(runs, numbers)
            _write_summary(folder, summary)
            log.info(f"[{done}/{len(lines)}] {line['run']} {line['status']} {line.get('error', '')}".rstrip())
    return Swept(table, lines, summary)


def _results(
    runs: Sequence[Planned], folders: Sequence[Path], workers: Workers, tensorboard: bool
) -> Iterator[tuple[int, dict[str, float] | str]]:
    """Of the runs that pretrain alike, one goes first. The others then begin with its weights."""
    firsts: dict[object, int] = {}
    leaders = [firsts.setdefault(pretraining_key(run.recipe) or index, index) for index, run in enumerate(runs)]
    followers = [index for index, leader in enumerate(leaders) if leader != index]

    def task(index: int) -> Callable[[], dict[str, float] | str]:
        leader = folders[leaders[index]]
        pretrained = leader if leaders[index] != index and (leader / "metrics.json").exists() else None
        return functools.partial(_attempt, installed(), runs[index].recipe, folders[index], tensorboard, pretrained)

    for wave in filter(None, [list(firsts.values()), followers]):
        with contextlib.closing(workers.run(list(map(task, wave)), folders[0].parent, default=1)) as results:
            yield from ((wave[place], result) for place, result in results)


def _attempt(
    registry: Registry, recipe: Recipe, folder: Path, tensorboard: bool, pretrained: Path | None
) -> dict[str, float] | str:
    """Run in a worker, or go on from where a lost one stopped. A failure comes back as its message."""
    try:
        return run_recipe(
            recipe, registry, folder, Workers(1), resume=True, tensorboard=tensorboard, pretrained=pretrained
        ).numbers
    except Exception as error:
        return describe(error)


def _first_lines(names: Sequence[str], runs: Sequence[Planned]) -> list[Line]:
    """A line says whatever the sweep varies."""
    labels = {"recipe": [run.recipe_name for run in runs], "data": [run.data_name for run in runs]}
    labels = {key: values for key, values in labels.items() if len(set(values)) > 1}
    if any(run.variant.name for run in runs):
        labels["case"] = [run.case for run in runs]
    varied = dict.fromkeys(key for run in runs for key in run.settings)
    return [
        {"run": name, "status": "unfinished", **{key: labels[key][index] for key in labels}, **varied, **run.settings}
        for index, (name, run) in enumerate(zip(names, runs, strict=True))
    ]


def _write_summary(folder: Path, summary: Summary) -> None:
    _write_table(folder / "summary.csv", summary.records())
    tables = summary.tables()
    for name, text in ("summary.md", as_markdown(tables)), ("summary.tex", as_latex(tables)):
        with files.whole_file(folder / name) as file:
            file.write(text)


def _write_table(path: Path, lines: Sequence[Line]) -> Path:
    """On Windows a file that is open in Excel cannot be replaced, and that is no reason to end a sweep."""
    tables = [path, *(path.with_stem(f"{path.stem}-{copy}") for copy in range(2, MOST_TABLES + 1))]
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


def _identities(runs: Sequence[Planned]) -> dict[str, Identity]:
    """Read each source once. Data that no run could use is one error now, not a table of failures."""
    data: dict[tuple[str, str | None], dict[str, Any]] = {}
    usable: set[str] = set()
    last = {run.data_name: run for run in runs}
    for run in runs:
        recipe = run.recipe
        if run.data_name in usable and _source(recipe) in data:
            continue
        try:
            check_ready(recipe, installed())
            dataset = with_hints(load(recipe.data), recipe)
            data[_source(recipe)] = data_identity(dataset)
            if run.data_name not in usable:
                prepare_candidates(adapted(recipe, dataset, installed()), dataset, installed())
                usable.add(run.data_name)
        except InputError as error:
            if run.data_name not in usable and run is last[run.data_name]:
                raise InputError(f"{run.data_name}: {error}" if len(last) > 1 else str(error)) from None
    identities = (identity_of(run.recipe, data.get(_source(run.recipe), {}), installed()) for run in runs)
    return {f"run-{number:03}": identity for number, identity in enumerate(identities, 1)}


def _source(recipe: Recipe) -> tuple[str, str | None]:
    return repr(recipe.data), recipe.hints


def _changes(before: dict[str, Identity], now: dict[str, Identity]) -> list[str]:
    if len(before) != len(now):
        return [f"it had {len(before)} runs, and has {len(now)}"]
    first = {change: name for name in reversed(now) for change in changes(before[name], now[name], installed())}
    return sorted(f"{name}: {change}" for change, name in first.items())

"""`dcluster run`: from a recipe to a finished run folder."""

import contextlib
import json
import logging
import platform
import time
from dataclasses import dataclass, replace
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from deepcluster_core.errors import describe
from deepcluster_core.interfaces.evaluator import Outcome
from deepcluster_core.interfaces.section import Section
from deepcluster_core.recipe.document import dump
from deepcluster_core.recipe.schema import Recipe, plain
from deepcluster_core.registry.catalogue import Registry
from deepcluster_core.report.page import render
from deepcluster_core.runs import files
from deepcluster_core.runs.fitting import Watch
from deepcluster_core.runs.preparing import adapted, check_ready, load
from deepcluster_core.runs.repeating import Trained, Training
from deepcluster_core.runs.resuming import RunFolder, offering_to_resume
from deepcluster_core.runs.saving import save_model
from deepcluster_core.runs.scoring import scalars, scores_of, usage
from deepcluster_core.runs.sheets import write_assignments, write_records
from deepcluster_core.runs.warnings import noted_warnings
from deepcluster_core.runs.workers import Workers
from deepcluster_core.training.startup import choose_backend, load_keras

log = logging.getLogger("deepcluster")

COUNTS = ("rows", "seed", "_asked", "_used")


@dataclass(frozen=True)
class Finished:
    """Where a run is, and the content of its `metrics.json`."""

    folder: Path
    metrics: dict[str, Any]

    @property
    def headline(self) -> dict[str, float]:
        """The evaluators' single numbers, and then the seconds."""
        numbers = {name: value for name, value in scalars(self.metrics).items() if not name.endswith(COUNTS)}
        return dict(sorted(numbers.items(), key=lambda entry: entry[0] == "seconds"))


def run_recipe(
    recipe: Recipe,
    registry: Registry,
    out: Path | None,
    workers: Workers,
    name: str = "run",
    watch: Watch = lambda _: None,
    resume: bool = False,
) -> Finished:
    """Train, evaluate and save, or go on with the run in `out`. Wrong input is refused before the folder exists."""
    started = time.perf_counter()
    with RunFolder(out, resume) as folder, noted_warnings() as warnings:
        check_ready(recipe)
        dataset = load(recipe.data)
        recipe = adapted(recipe, dataset, registry)
        if folder.resuming:
            folder.check_unchanged(recipe, dataset, registry)
            if folder.finished:
                folder.check_whole(registry)
                log.info(f"The run in {folder.path} has finished already.")
                folder.tidy()
                return Finished(folder.path, folder.metrics())
        training = Training(recipe, dataset, registry)
        checkpoints = folder.create(name, recipe, dataset, registry)
        with offering_to_resume(folder.path):
            write_recipe(folder.path, recipe)
            try:
                trained = training.run(watch, workers, checkpoints)
            except BaseException:
                with contextlib.suppress(OSError):  # the first error says more
                    write_records(folder.path / "history.csv", training.history)
                raise
            finished = finish_folder(folder.path, trained, registry, started, warnings)
        folder.tidy()
        return finished


def write_recipe(folder: Path, recipe: Recipe) -> None:
    """Write the recipe, with everything filled in."""
    with files.whole_file(folder / "recipe.yaml") as file:
        file.write(dump(plain(recipe)))


def finish_folder(folder: Path, trained: Trained, registry: Registry, started: float, warnings: list[str]) -> Finished:
    """Save the model, evaluate it, and write the results."""
    recipe, outcome, dataset = trained.recipe, trained.outcome, trained.dataset
    write_records(folder / "history.csv", trained.history)
    save_model(trained.predictor, folder, registry, trained.earlier)
    files.save_array(folder / "embeddings.npy", outcome.codes)
    scores, counts = scores_of(recipe, outcome), usage(outcome)
    sections, figures = _illustrate(recipe, replace(outcome, dataset=dataset), folder / "figures")
    sections += trained.sections
    metrics = {
        "seconds": round(time.perf_counter() - started, 2),
        **scores,
        **counts,
        **{key: value for section in sections for key, value in section.metrics.items()},
        **trained.facts,
        "rows": len(outcome.codes),
        "columns": trained.predictor.preprocessing.describe(),
        "skipped": list(dataset.skipped),
        "warnings": warnings,
        "data_hash": dataset.fingerprint,
        "plugin_hashes": dict(registry.file_hashes),
        "seed": recipe.seed,
        "backend": choose_backend(),
        "device": load_keras(),
        "versions": _versions(recipe, registry),
    }
    classes = trained.predictor.classes
    if recipe.report:
        title = Path(getattr(recipe.data, "path", None) or getattr(recipe.data, "name", folder.name)).name
        with files.whole_file(folder / "report.html") as file:
            file.write(render(title, metrics, classes, sections, figures, trained.history, dump(plain(recipe))))
    try:
        with files.whole_file(folder / "metrics.json") as last:
            json.dump(metrics, last, indent=2, default=lambda array: array.tolist())
            last.flush()
            write_assignments(folder / "assignments.csv", dataset.ids, outcome.probabilities, classes, outcome.split)
    except BaseException:  # only a finished run has either
        if not (folder / "metrics.json").exists():
            (folder / "assignments.csv").unlink(missing_ok=True)
        raise
    return Finished(folder, metrics)


def _illustrate(recipe: Recipe, outcome: Outcome, folder: Path) -> tuple[list[Section], list[Path]]:
    folder.mkdir(exist_ok=True)
    sections: list[Section] = []
    figures = []
    for evaluator in recipe.evaluate:
        own = replace(outcome, model=outcome.model.choosing(evaluator.using))
        try:
            for name, figure in evaluator.figures(own):
                with files.whole(path := folder / f"{name}.png") as partial:
                    figure.savefig(partial, format="png")
                figures.append(path)
            sections += evaluator.sections(own)
        except OSError:
            raise
        except Exception as error:  # a picture is not worth the training that came before it
            log.warning(f"'{evaluator.name}' could not add its figure or section: {describe(error)}")
    return sections, figures


def _versions(recipe: Recipe, registry: Registry) -> dict[str, str]:
    plugins = {registry.entry(spec).package for _, spec in recipe.components()}
    names = sorted({"deepcluster-core", "keras", "numpy", "scikit-learn", choose_backend()} | plugins)
    return {"python": platform.python_version()} | {
        name: found.version for name in names for found in distributions(name=name)
    }

"""`dcluster run`: from a recipe to a finished run folder."""

import json
import logging
import platform
import time
from dataclasses import dataclass, replace
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import numpy as np

from deepcluster_core.errors import describe
from deepcluster_core.interfaces.evaluator import Outcome
from deepcluster_core.interfaces.section import Section
from deepcluster_core.recipe.document import dump
from deepcluster_core.recipe.schema import Recipe, plain
from deepcluster_core.registry.catalogue import Registry
from deepcluster_core.report.page import render
from deepcluster_core.runs import files
from deepcluster_core.runs.fitting import Watch
from deepcluster_core.runs.preparing import check_ready, load
from deepcluster_core.runs.repeating import Trained, Training
from deepcluster_core.runs.saving import save_model
from deepcluster_core.runs.scoring import scalars, scores_of, usage
from deepcluster_core.runs.warnings import noted_warnings
from deepcluster_core.training.startup import choose_backend, load_keras

log = logging.getLogger("deepcluster")


@dataclass(frozen=True)
class Finished:
    """Where a run is, and the content of its `metrics.json`."""

    folder: Path
    metrics: dict[str, Any]
    headline: dict[str, float]
    """The evaluators' single numbers, and the seconds."""


def run_recipe(
    recipe: Recipe,
    registry: Registry,
    out: Path | None = None,
    name: str = "run",
    watch: Watch = lambda _: None,
    jobs: int | None = None,
) -> Finished:
    """Train, evaluate and save. Wrong input is refused before the folder exists."""
    started = time.perf_counter()
    files.check_unused(out)
    check_ready(recipe)
    with noted_warnings() as warnings:
        training = Training(recipe, load(recipe.data), registry)
        folder = start_folder(training.recipe, out, name)
        try:
            trained = training.run(watch, jobs)
        finally:
            files.write_records(folder / "history.csv", training.history)
        return finish_folder(folder, trained, registry, started, warnings)


def start_folder(recipe: Recipe, out: Path | None, name: str) -> Path:
    """Create a run's folder, and claim it by writing the recipe."""
    folder = files.create_folder(out, name)
    with (folder / "recipe.yaml").open("x", encoding="utf-8") as file:  # "x": of two racing runs, one stops here
        file.write(dump(plain(recipe)))
    return folder


def finish_folder(folder: Path, trained: Trained, registry: Registry, started: float, warnings: list[str]) -> Finished:
    """Save the model, evaluate it, and write the results."""
    recipe, outcome, dataset = trained.recipe, trained.outcome, trained.dataset
    save_model(trained.predictor, folder, registry, trained.earlier)
    np.save(folder / "embeddings.npy", outcome.codes)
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
        "data_hash": dataset.fingerprint(),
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
    # Both are written before either gets its name: only a finished run has them.
    with files.whole_file(folder / "metrics.json") as last, files.whole_file(folder / "assignments.csv") as file:
        json.dump(metrics, last, indent=2, default=lambda array: array.tolist())
        last.flush()
        files.write_assignments(file, dataset.ids, outcome.probabilities, classes, outcome.split)
    return Finished(folder, metrics, scalars(scores) | {"seconds": metrics["seconds"]})


def _illustrate(recipe: Recipe, outcome: Outcome, folder: Path) -> tuple[list[Section], list[Path]]:
    folder.mkdir()
    sections: list[Section] = []
    figures = []
    for evaluator in recipe.evaluate:
        own = replace(outcome, model=outcome.model.choosing(evaluator.using))
        try:
            for name, figure in evaluator.figures(own):
                figure.savefig(path := folder / f"{name}.png")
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

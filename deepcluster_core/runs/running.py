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
from deepcluster_core.recipe.document import dump
from deepcluster_core.recipe.schema import Recipe, plain
from deepcluster_core.registry.catalogue import Registry
from deepcluster_core.runs import files
from deepcluster_core.runs.fitting import Watch
from deepcluster_core.runs.preparing import prepare
from deepcluster_core.runs.repeating import Training
from deepcluster_core.runs.saving import save_model
from deepcluster_core.runs.scoring import scalars, scores_of, usage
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
    backend = choose_backend()
    data = prepare(recipe)
    shape = " x ".join(map(str, data.dataset.x.shape[1:]))
    log.info(f"Data: {len(data.x):,} rows of {shape}")
    device = load_keras()
    log.info(f"Device: {device}, through {backend}")
    training = Training(recipe, data, registry)

    folder = files.create_folder(out, name)
    with (folder / "recipe.yaml").open("x", encoding="utf-8") as file:  # "x": of two racing runs, one stops here
        file.write(dump(plain(recipe)))
    try:
        trained = training.run(watch, jobs)
    finally:
        files.write_records(folder / "history.csv", training.history)

    outcome = trained.outcome
    save_model(trained.predictor, folder, registry, trained.earlier)
    np.save(folder / "embeddings.npy", outcome.codes)
    scores = scores_of(recipe, outcome)
    _draw(recipe, outcome, folder / "figures")
    metrics = {
        "seconds": round(time.perf_counter() - started, 2),
        **scores,
        **usage(outcome),
        **trained.facts,
        "rows": len(data.x),
        "skipped": list(data.dataset.skipped),
        "data_hash": data.dataset.fingerprint(),
        "seed": recipe.seed,
        "backend": backend,
        "device": device,
        "versions": _versions(recipe, registry, backend),
    }
    # Both are written before either gets its name: only a finished run has them.
    with files.whole_file(folder / "metrics.json") as last, files.whole_file(folder / "assignments.csv") as file:
        json.dump(metrics, last, indent=2, default=lambda array: array.tolist())
        last.flush()
        files.write_assignments(file, data.dataset.ids, outcome.probabilities, trained.predictor.classes, data.split)
    return Finished(folder, metrics, scalars(scores) | {"seconds": metrics["seconds"]})


def _draw(recipe: Recipe, outcome: Outcome, folder: Path) -> None:
    folder.mkdir()
    for evaluator in recipe.evaluate:
        try:
            for name, figure in evaluator.figures(replace(outcome, model=outcome.model.choosing(evaluator.using))):
                figure.savefig(folder / f"{name}.png")
        except OSError:
            raise
        except Exception as error:  # a picture is not worth the training that came before it
            log.warning(f"'{evaluator.name}' could not draw its figure: {describe(error)}")


def _versions(recipe: Recipe, registry: Registry, backend: str) -> dict[str, str]:
    plugins = {registry.components[spec.name][0].package for _, spec in recipe.components()}
    names = sorted({"deepcluster-core", "keras", "numpy", "scikit-learn", backend} | plugins)
    return {"python": platform.python_version()} | {
        name: found.version for name in names for found in distributions(name=name)
    }

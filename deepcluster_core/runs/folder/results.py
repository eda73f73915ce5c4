"""Writing a finished run: its model, scores, figures, report and assignments."""

import json
import logging
import platform
import time
from dataclasses import asdict, dataclass, replace
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from deepcluster_core import files
from deepcluster_core.device.startup import describe_device
from deepcluster_core.errors import describe
from deepcluster_core.interfaces.keras_file import save_keras_files
from deepcluster_core.interfaces.section import Section
from deepcluster_core.model.saved import save_model
from deepcluster_core.recipe.document import dump
from deepcluster_core.recipe.schema import Recipe, plain
from deepcluster_core.registry.catalogue import Registry
from deepcluster_core.report.page import render
from deepcluster_core.runs.folder.sheets import cluster_records, write_assignments, write_records
from deepcluster_core.training.finishing import Trained
from deepcluster_core.training.scores import scalars, scores_of, usage

log = logging.getLogger("deepcluster")

COUNTS = ("rows", "seed", "_asked", "_used")


@dataclass(frozen=True)
class Finished:
    """Where a run is, and the content of its `metrics.json`."""

    folder: Path
    metrics: dict[str, Any]

    @property
    def numbers(self) -> dict[str, float]:
        """The evaluators' single numbers, and then the seconds."""
        numbers = {name: value for name, value in scalars(self.metrics).items() if not name.endswith(COUNTS)}
        seconds = numbers.pop("seconds", None)
        return numbers if seconds is None else numbers | {"seconds": seconds}


def write_recipe(folder: Path, recipe: Recipe) -> None:
    """Write the recipe, with everything filled in, and any files that its parts hold."""
    save_keras_files(recipe.model.values(), folder)
    with files.whole_file(folder / "recipe.yaml") as file:
        file.write(dump(plain(recipe)))


def finish_folder(folder: Path, trained: Trained, registry: Registry, started: float, warnings: list[str]) -> Finished:
    """Save the model, evaluate it, and write the results."""
    write_records(folder / "history.csv", trained.history)
    save_model(trained.predictor, folder, registry, trained.earlier)
    files.save_array(folder / "embeddings.npy", trained.outcome.codes)
    _write_for_refining(folder, trained)
    if not trained.recipe.split:
        clusters = cluster_records(trained.predictor.cluster_map, trained.outcome.result.sizes)
        write_records(folder / "clusters.csv", clusters)

    own = own_metrics(trained)
    sections, figures = _illustrate(trained, folder / "figures")
    metrics = {
        "seconds": round(time.perf_counter() - started, 2),
        **own,
        **{key: value for section in sections for key, value in section.metrics.items()},
        **_circumstances(trained, registry),
        "warnings": warnings,
    }
    if trained.recipe.report:
        _write_report(folder, trained, metrics, sections, figures)
    _write_last_files(folder, trained, metrics)
    return Finished(folder, metrics)


def own_metrics(trained: Trained) -> dict[str, Any]:
    """Return the entries of `metrics.json` that need no report."""
    cluster_map = trained.predictor.cluster_map
    return {
        **scores_of(trained.recipe, trained.outcome),
        **usage(trained.outcome),
        "names": list(cluster_map.names),
        "descriptions": list(cluster_map.descriptions),
        **{key: value for section in trained.sections for key, value in section.metrics.items()},
        **trained.facts,
    }


def _write_for_refining(folder: Path, trained: Trained) -> None:
    if any(transform.costly for transform, _ in trained.predictor.preprocessing.steps):
        files.save_array(folder / "features.npy", trained.outcome.x)
    if trained.dataset.hints:
        with files.whole_file(folder / "hints.json") as file:
            json.dump(asdict(trained.dataset.hints), file)


def _illustrate(trained: Trained, folder: Path) -> tuple[list[Section], list[Path]]:
    folder.mkdir(exist_ok=True)
    sections: list[Section] = []
    figures = []
    for evaluator in trained.recipe.evaluate:
        model = trained.outcome.model.choosing(evaluator.using)
        outcome = replace(trained.outcome, model=model, dataset=trained.dataset)
        try:
            for name, figure in evaluator.figures(outcome):
                path = folder / f"{name}.png"
                with files.whole(path) as partial:
                    figure.savefig(partial, format="png")
                figures.append(path)
            sections += evaluator.sections(outcome)
        except OSError:
            raise
        except Exception as error:  # a picture is not worth the training that came before it
            log.warning(f"'{evaluator.name}' could not add its figure or section: {describe(error)}")
    return [*sections, *trained.sections], figures


def _circumstances(trained: Trained, registry: Registry) -> dict[str, Any]:
    recipe, dataset = trained.recipe, trained.dataset
    device, backend = describe_device(recipe.needs_keras)
    plugins = {registry.entry(spec).package for _, spec in recipe.components()}
    packages = sorted({"deepcluster-core", "keras", "numpy", "scikit-learn", backend} | plugins)
    versions = {name: found.version for name in packages for found in distributions(name=name)}
    return {
        "rows": dataset.x.shape[0],
        "columns": trained.predictor.preprocessing.describe()
        | dict.fromkeys(dataset.side, "side column: not a feature"),
        "skipped": list(dataset.skipped),
        "data_hash": dataset.fingerprint,
        "plugin_hashes": dict(registry.file_hashes),
        "seed": recipe.seed,
        "backend": backend,
        "device": device,
        "versions": {"python": platform.python_version(), **versions},
    }


def _write_report(
    folder: Path, trained: Trained, metrics: dict[str, Any], sections: list[Section], figures: list[Path]
) -> None:
    recipe = trained.recipe
    source = getattr(recipe.data, "path", None) or getattr(recipe.data, "name", "Clusters")
    page = render(
        title=Path(source).name,
        metrics=metrics,
        outcome=replace(trained.outcome, dataset=trained.dataset),
        evaluators=recipe.evaluate,
        sections=sections,
        figures=figures,
        history=trained.history,
        recipe=dump(_without_folders(plain(recipe))),
    )
    with files.whole_file(folder / "report.html") as file:
        file.write(page)


def _without_folders(value: Any) -> Any:
    """A report is sent on, and a path may tell its maker's name."""
    match value:
        case dict():
            return {key: _without_folders(item) for key, item in value.items()}
        case list():
            return [_without_folders(item) for item in value]
        case str() if Path(value).is_absolute():
            return Path(value).name or value
    return value


def _write_last_files(folder: Path, trained: Trained, metrics: dict[str, Any]) -> None:
    """Only a finished run has assignments or metrics, so the two appear together."""
    outcome, assignments = trained.outcome, folder / "assignments.csv"
    try:
        with files.whole_file(folder / "metrics.json") as file:
            json.dump(metrics, file, indent=2, default=lambda array: array.tolist())
            file.flush()
            write_assignments(
                assignments, trained.dataset.ids, outcome.result, bool(trained.recipe.split), outcome.split
            )
    except BaseException:
        if not (folder / "metrics.json").exists():
            assignments.unlink(missing_ok=True)
        raise

"""`dcluster refine`: from a finished run to a new one with other clusters."""

import time
from dataclasses import replace
from pathlib import Path

from deepcluster_core import files
from deepcluster_core.errors import InputError
from deepcluster_core.model.predictor import Predictor
from deepcluster_core.recipe.sources import with_hints
from deepcluster_core.registry.catalogue import Registry
from deepcluster_core.runs.folder.paths import check_outside, check_unused, create_folder
from deepcluster_core.runs.folder.reopening import Reopened
from deepcluster_core.runs.folder.results import Finished, finish_folder, write_recipe
from deepcluster_core.training.edits import Edits
from deepcluster_core.training.refining import refine
from deepcluster_core.warnings import noted_warnings


def refine_run(
    run: Path, edits: Edits, hints: Path | None, out: Path | None, data: str | None, registry: Registry
) -> Finished:
    """Write a whole run. The old one is only read, and the new one appears only once it is complete."""
    started = time.perf_counter()
    check_unused(out)
    check_outside(out, run, "the run, which is never changed")
    reopened = Reopened(run, registry, data)
    check_refinable(reopened.saved.predictor, edits)

    with noted_warnings() as warnings:
        recipe = reopened.recipe.model_copy(update={"hints": str(hints.resolve())}) if hints else reopened.recipe
        given = with_hints(reopened.dataset, recipe).hints if hints else None
        trained = refine(replace(reopened.trained(), recipe=recipe), edits, given, registry, str(run.resolve()))
        folder = create_folder(out, f"{run.resolve().name}-refined")
        with files.whole_folder(folder) as partial:
            write_recipe(partial, trained.recipe)
            finished = finish_folder(partial, trained, registry, started, warnings)
    return replace(finished, folder=folder)


def check_refinable(predictor: Predictor, edits: Edits) -> None:
    """Refuse before any data is read."""
    if predictor.classes:
        raise InputError("This run is a classifier, whose classes are its labels. Only a clustering can be refined.")
    edits.check(predictor.cluster_map)

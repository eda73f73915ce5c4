"""`dcluster run`: from a recipe to a finished run folder."""

import contextlib
import logging
import time
from dataclasses import replace
from pathlib import Path

from deepcluster_core.recipe.schema import Recipe
from deepcluster_core.recipe.sources import adapted, load, with_hints
from deepcluster_core.registry.catalogue import Registry
from deepcluster_core.runs.folder.history import GrowingHistory
from deepcluster_core.runs.folder.identity import source_hash
from deepcluster_core.runs.folder.pretraining import pretraining_in
from deepcluster_core.runs.folder.results import Finished, finish_folder, write_recipe
from deepcluster_core.runs.folder.sheets import write_records
from deepcluster_core.runs.folder.state import RunFolder, offering_to_resume
from deepcluster_core.training.candidates import Training, check_ready
from deepcluster_core.training.progress import Watch, together
from deepcluster_core.training.tensorboard import TensorBoard
from deepcluster_core.training.workers import Workers
from deepcluster_core.warnings import noted_warnings

log = logging.getLogger("deepcluster")


def run_recipe(
    recipe: Recipe,
    registry: Registry,
    out: Path | None,
    workers: Workers,
    name: str = "run",
    watch: Watch = lambda _: None,
    resume: bool = False,
    tensorboard: bool = False,
    pretrained: Path | None = None,
) -> Finished:
    """Train, evaluate and save, or go on with the run in `out`. Wrong input is refused before the folder exists.

    `pretrained` is a finished run with the same `pretraining_key`, whose pretraining this one takes over.
    """
    started = time.perf_counter()
    with RunFolder(out, resume) as folder, noted_warnings() as warnings:
        check_ready(recipe, registry)
        dataset = with_hints(load(recipe.data), recipe)
        recipe = adapted(recipe, dataset, registry)
        if folder.resuming:
            folder.check_unchanged(recipe, dataset, registry)
            if folder.finished:
                folder.check_whole(registry)
                log.info(f"The run in {folder.path} has finished already.")
                folder.tidy()
                return Finished(folder.path, folder.metrics())
        training = Training(recipe, dataset, registry)
        if pretrained:
            training.take_pretraining(pretraining_in(pretrained, recipe, registry))
        checkpoints = folder.create(name, recipe, dataset, registry)
        if pretrained:  # its pieces of work are other ones than those of a run that pretrains itself
            checkpoints /= "after-shared-pretraining"
            checkpoints.mkdir(exist_ok=True)

        path = folder.path.resolve()
        watchers: list[Watch] = [watch, GrowingHistory(path / "history.csv", checkpoints.resolve() / "history.lock")]
        if tensorboard:
            watchers.append(TensorBoard(path / "tensorboard"))
        with offering_to_resume(folder.path):
            write_recipe(folder.path, recipe)
            try:
                trained = training.run(together(*watchers), workers, checkpoints)
            except BaseException:
                with contextlib.suppress(OSError):  # the first error says more
                    write_records(folder.path / "history.csv", training.history)
                raise
            trained = replace(trained, facts=trained.facts | {"source_hash": source_hash(dataset)})
            finished = finish_folder(folder.path, trained, registry, started, warnings)
        folder.tidy()
        return finished

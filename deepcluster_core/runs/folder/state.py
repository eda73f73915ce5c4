"""A run's folder from its start to its end, and whether a command may go on with it."""

import contextlib
import csv
import hashlib
import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from deepcluster_core import files
from deepcluster_core.data.dataset import Dataset
from deepcluster_core.errors import InputError
from deepcluster_core.model.saved import SavedModel
from deepcluster_core.recipe.loading import load_recipe
from deepcluster_core.recipe.schema import Recipe
from deepcluster_core.registry.catalogue import Registry
from deepcluster_core.runs.folder.identity import changes, data_identity, identity_of, refuse
from deepcluster_core.runs.folder.paths import check_unused, create_folder

LOCK_FILE = ".lock"
RESULTS = ("assignments.csv", "model/model.json", "model/weights.npz", "model/preprocessing.npz")


class RunFolder(contextlib.ExitStack):
    """Entering it checks `out`, and `create` makes the folder. One command at a time can hold it."""

    def __init__(self, out: Path | None, resume: bool) -> None:
        super().__init__()
        check_resumable(out, resume)
        self.path = out or Path()
        self.given = out
        self.resuming = resume and (self.finished or self._is_unfinished_run())
        was_a_run = (self.path / "recipe.yaml").is_file() and (self.path / "model").is_dir()
        if resume and was_a_run and not self.resuming:
            raise self._past_resuming("has lost metrics.json")

    def __enter__(self) -> RunFolder:
        if not self.resuming:
            check_unused(self.given)
        elif not self.finished:
            self.enter_context(locked(self.checkpoint))
        return self

    @property
    def checkpoint(self) -> Path:
        """The folder that only an unfinished run has."""
        return self.path / "checkpoint"

    @property
    def finished(self) -> bool:
        """Whether the last file has been written."""
        return all((self.path / name).is_file() for name in ("metrics.json", "recipe.yaml"))

    def metrics(self) -> dict[str, Any]:
        """Return those of a finished run."""
        return read_record(self.path / "metrics.json", "rows", "data_hash", "stages")

    def check_whole(self, registry: Registry) -> None:
        """Refuse to call a run finished once its results have been deleted or cut short."""
        if lost := [name for name in RESULTS if not (self.path / name).is_file()]:
            raise self._past_resuming(f"has lost {', '.join(lost)}")
        with (self.path / "assignments.csv").open(encoding="utf-8", errors="replace", newline="") as file:
            lines = sum(1 for _ in csv.DictReader(file))
        rows = self.metrics()["rows"]
        if lines < rows:
            raise self._past_resuming(f"has only {lines:,} of its {rows:,} rows in assignments.csv")
        saved = SavedModel(self.path, registry)
        for repeat in range(len(saved.predictor.seeds)):
            saved.weights(repeat)  # reading them refuses a damaged file

    def check_unchanged(self, recipe: Recipe, dataset: Dataset, registry: Registry) -> None:
        """Refuse a recipe or data that is not what the run began with."""
        now = identity_of(recipe, data_identity(dataset), registry)
        if self.finished:  # it has kept only its recipe, and the hash of its rows
            metrics = self.metrics()
            kept = {"rows": metrics["rows"], "values": metrics["data_hash"]}
            before = identity_of(load_recipe(self.path / "recipe.yaml", registry), now["data"] | kept, registry)
            before["plugins"] = metrics.get("plugin_hashes", {})
        else:
            before = read_record(self._identity_file, "format") if self._identity_file.exists() else now
        refuse(self.path, list(changes(before, now, registry)))

    def create(self, name: str, recipe: Recipe, dataset: Dataset, registry: Registry) -> Path:
        """Make the folder, and note what the run begins with. Return the folder for its checkpoints.

        That is named after the run's identity, so a worker that outlives a deleted run cannot write into another.
        """
        if not self.resuming:
            self.path = create_folder(self.given, name)
            self.checkpoint.mkdir()  # of two racing commands, one stops here
            self.enter_context(locked(self.checkpoint))
        if not self._identity_file.exists():  # a later release may write the same identity in other words
            with files.whole_file(self._identity_file) as file:
                json.dump(identity_of(recipe, data_identity(dataset), registry), file)
        own = self.checkpoint / hashlib.sha256(self._identity_file.read_bytes()).hexdigest()[:12]
        own.mkdir(exist_ok=True)
        return own

    def tidy(self) -> None:
        """Remove the checkpoint of a run that has finished."""
        self.close()
        if self._identity_file.exists():
            shutil.rmtree(self.checkpoint, ignore_errors=True)

    @property
    def _identity_file(self) -> Path:
        return self.checkpoint / "run.json"

    def _past_resuming(self, fault: str) -> InputError:
        return InputError(
            f"The run in {self.path} {fault}, and has no checkpoint to go on from. "
            "To train again, remove the folder or choose another --out."
        )

    def _is_unfinished_run(self) -> bool:
        """Another program's folder may have a `checkpoint` too. Ours has its `run.json`, or has only just begun."""
        if self._identity_file.exists():
            return True
        first_files = {self.checkpoint, self.checkpoint / LOCK_FILE, files.partial_of(self._identity_file)}
        return self.checkpoint.is_dir() and all(path in first_files for path in self.path.rglob("*"))


def read_record(path: Path, *keys: str) -> dict[str, Any]:
    """Read a JSON file that an earlier command wrote, and that has these keys unless it is damaged."""
    try:
        record = json.loads(path.read_bytes())
    except ValueError:
        record = None
    if not isinstance(record, dict) or not record.keys() >= set(keys):
        raise InputError(f"{path} is damaged, so there is no telling what was run. Choose another --out.")
    return record


def locked(folder: Path) -> contextlib.AbstractContextManager[Any]:
    """Take a folder for this command alone. The system frees it however the command ends."""
    from filelock import FileLock, Timeout

    try:
        return FileLock(folder / LOCK_FILE).acquire(timeout=1)
    except Timeout:
        raise InputError(f"Another command is still running in {folder}.") from None


def check_resumable(out: Path | None, resume: bool) -> None:
    """Refuse to guess which run is meant."""
    if resume and out is None:
        raise InputError("--resume needs --out, with the folder to go on with.")


@contextlib.contextmanager
def offering_to_resume(folder: Path) -> Iterator[None]:
    """Add the way on to an error that is no fault of the recipe."""
    try:
        yield
    except (KeyboardInterrupt, OSError, MemoryError) as error:
        error.add_note(f"To go on from the last checkpoint, repeat the command with: --out {folder} --resume")
        raise

"""A run's folder from its start to its end, and whether a command may go on with it."""

import contextlib
import hashlib
import json
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from deepcluster_core.data.dataset import Dataset
from deepcluster_core.errors import InputError
from deepcluster_core.recipe.loading import load_recipe
from deepcluster_core.recipe.schema import Recipe, plain
from deepcluster_core.registry.catalogue import Registry
from deepcluster_core.runs import files

FORMAT = 1
MOST_CHANGES = 10


class RunFolder(contextlib.ExitStack):
    """Entering it checks `out`, and `create` makes the folder. One command at a time can hold it."""

    def __init__(self, out: Path | None, resume: bool) -> None:
        super().__init__()
        check_resumable(out, resume)
        self.path = out or Path()
        self.given, self.resuming = out, resume and (self.finished or self._is_unfinished_run())

    def __enter__(self) -> "RunFolder":
        if not self.resuming:
            files.check_unused(self.given)
        elif not self.finished:
            self._lock()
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
        return json.loads((self.path / "metrics.json").read_bytes())

    def check_unchanged(self, recipe: Recipe, dataset: Dataset, registry: Registry) -> None:
        """Refuse a recipe or data that is not what the run began with."""
        now = _identity(recipe, dataset)
        if self.finished:
            saved = _identity(load_recipe(self.path / "recipe.yaml", registry), dataset)
            saved["data"] |= {"rows": self.metrics()["rows"], "values": self.metrics()["data_hash"]}
        else:
            saved = json.loads(self._identity_file.read_bytes()) if self._identity_file.exists() else now
        if saved["format"] != FORMAT:
            raise InputError(f"{self.checkpoint} is of a newer format than this dcluster reads. Upgrade it.")
        changes = list(differences(saved["recipe"], now["recipe"]))
        if changed := [key for key, value in now["data"].items() if saved["data"][key] != value]:
            counts = f" ({saved['data']['rows']:,} rows then, and {now['data']['rows']:,} now)" * ("rows" in changed)
            changes.append(f"the data has other {', '.join(changed)}{counts}")
        refuse_changes(self.path, changes)

    def create(self, name: str, recipe: Recipe, dataset: Dataset) -> None:
        """Make the folder, and note what the run begins with."""
        if not self.resuming:
            self.path = files.create_folder(self.given, name)
            self.checkpoint.mkdir()  # of two racing commands, one stops here
            self._lock()
        with files.whole_file(self._identity_file) as file:
            json.dump(_identity(recipe, dataset), file)

    def tidy(self) -> None:
        """Remove the checkpoint of a run that has finished."""
        self.close()
        shutil.rmtree(self.checkpoint, ignore_errors=True)

    @property
    def _identity_file(self) -> Path:
        return self.checkpoint / "run.json"

    def _is_unfinished_run(self) -> bool:
        """Another program's folder may have a `checkpoint` too. Ours has its `run.json`, or has only just begun."""
        begun = {self.checkpoint, self.checkpoint / "lock", files.partial_of(self._identity_file)}
        return self._identity_file.exists() or (
            self.checkpoint.is_dir() and all(p in begun for p in self.path.rglob("*"))
        )

    def _lock(self) -> None:
        from filelock import FileLock, Timeout

        try:
            self.enter_context(FileLock(self.checkpoint / "lock", timeout=1))
        except Timeout:
            raise InputError(f"Another command is still running in {self.path}.") from None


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


def settings_of(recipe: Recipe) -> dict[str, Any]:
    """Return what may not change in a recipe. The data may have moved, as its content is compared."""
    settings = plain(recipe)
    (settings["data"] or {}).pop("path", None)
    return settings


def differences(before: Any, now: Any, key: str = "") -> Iterator[str]:
    """Word each key whose value has changed. The order of stages and updates counts too."""
    if isinstance(before, list) and isinstance(now, list) and len(before) == len(now):
        before, now = dict(enumerate(before)), dict(enumerate(now))
    if not (isinstance(before, Mapping) and isinstance(now, Mapping)):
        if before != now:
            yield f"{key} was {json.dumps(before):.80}, and is {json.dumps(now):.80}"
        return
    if before.keys() == now.keys() and list(before) != list(now):
        yield f"{key} was in the order {', '.join(before)}"
    for name in {**before, **now}:
        yield from differences(before.get(name), now.get(name), f"{key}.{name}".removeprefix("."))


def refuse_changes(folder: Path, changes: list[str]) -> None:
    """Raise one error with the changes, if there are any."""
    if changes:
        lines = [f"  {change}" for change in changes[:MOST_CHANGES]] + ["  ..."] * (len(changes) > MOST_CHANGES)
        raise InputError("\n".join([f"Cannot resume {folder}:", *lines, "Undo that, or choose another --out."]))


def _identity(recipe: Recipe, dataset: Dataset) -> dict[str, Any]:
    data = {"rows": dataset.x.shape[0], "values": dataset.fingerprint}
    for name, column in ("labels", dataset.labels), ("ids", dataset.ids), ("test rows", dataset.test):
        digest = hashlib.sha256()
        for value in () if column is None else column:
            digest.update(f"{value}\0".encode(errors="backslashreplace"))
        data[name] = digest.hexdigest()
    return {"format": FORMAT, "recipe": settings_of(recipe), "data": data}

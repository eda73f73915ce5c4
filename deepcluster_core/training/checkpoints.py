"""One repeat's checkpoints: a file for each finished piece of work, and one for the piece in progress."""

import contextlib
import json
import logging
import time
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from deepcluster_core import files
from deepcluster_core.errors import InputError, describe
from deepcluster_core.training.snapshots import Snapshot

log = logging.getLogger("deepcluster")

SECONDS_APART = 10.0
WORK_PER_SAVE = 50  # so that saving takes at most a fiftieth of the time
SPARE_BYTES = 2**17  # for the arrays' headers and the facts


@dataclass
class Checkpoints:
    """Pieces are numbered in the order of a run. Without a folder, nothing is kept."""

    folder: Path | None = None
    _due: float = field(default=0.0, init=False)
    _begun: int = field(default=0, init=False)

    def next_piece(self) -> int:
        """Return the number of the piece that begins now."""
        self._begun += 1
        return self._begun - 1

    def has_finished(self, count: int) -> bool:
        """Tell whether the results of the next `count` pieces are kept."""
        return self.folder is not None and self._path(self._begun + count - 1, "finished").exists()

    def read(self, piece: int) -> Snapshot | None:
        """Return a piece's result, or else its last snapshot, if it has either."""
        paths = [self._path(piece, state) for state in ("finished", "running")] if self.folder else []
        return next((_read(path) for path in paths if path.exists()), None)

    def begin(self, piece: int, size: int) -> None:
        """Set aside the room for a piece's result, so that a disk that fills up meanwhile cannot lose it."""
        if self.folder:
            files.reserve(self._path(piece, "finished"), size + SPARE_BYTES)
        self._due = time.perf_counter() + SECONDS_APART

    def offer(self, piece: int, snapshot: Callable[[], Snapshot]) -> None:
        """Keep a snapshot of unfinished work, if one is due."""
        started = time.perf_counter()
        if self.folder and started >= self._due:
            _write(self._path(piece, "running"), snapshot())
            self._due = started + max(SECONDS_APART, WORK_PER_SAVE * (time.perf_counter() - started))

    def finish(self, piece: int, snapshot: Callable[[], Snapshot]) -> None:
        """Keep a piece's result."""
        if self.folder:
            _write(self._path(piece, "finished"), snapshot())
            self._path(piece, "running").unlink(missing_ok=True)

    def _path(self, piece: int, state: str) -> Path:
        assert self.folder is not None
        return self.folder / f"{piece + 1}-{state}.npz"


@contextlib.contextmanager
def checkpoints_of(checkpoint: Path | None, repeat: int) -> Iterator[Checkpoints]:
    """Give a repeat's checkpoints, after waiting for any worker of an earlier command that still writes them."""
    if checkpoint is None:
        yield Checkpoints()
        return
    from filelock import FileLock, Timeout

    folder = checkpoint / f"repeat{repeat}"
    folder.mkdir(exist_ok=True)
    lock = FileLock(folder / ".lock")
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        log.warning(f"Waiting for a worker of an earlier command, which is still training repeat {repeat}.")
        held = lock.acquire()
    with held:
        yield Checkpoints(folder)


def _write(path: Path, snapshot: Snapshot) -> None:
    arrays: list[Any] = []

    def reference(array: np.ndarray) -> dict[str, int]:
        arrays.append(array)
        return {"#array": len(arrays) - 1}

    tree = np.frombuffer(json.dumps(snapshot, default=reference).encode(), np.uint8)
    with files.whole(path) as partial:
        partial.touch()
        with partial.open("r+b") as file:  # writes into any room that was set aside
            np.savez(file, *arrays, tree=tree, allow_pickle=False)
            file.truncate()


def _read(path: Path) -> Snapshot:
    try:
        with np.load(path) as saved:
            return json.loads(
                saved["tree"].tobytes(),
                object_hook=lambda one: saved[f"arr_{one['#array']}"] if "#array" in one else one,
            )
    except (EOFError, ValueError, KeyError, zipfile.BadZipFile) as error:
        raise InputError(
            f"{path} is damaged ({describe(error)}). Delete it, and its work will be done again."
        ) from None

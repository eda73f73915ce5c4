"""`history.csv`. It grows while a run goes on, and is written anew at its end."""

import contextlib
import csv
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from deepcluster_core.runs.folder.sheets import append_record, write_records
from deepcluster_core.training.progress import Position

TYPES = {"candidate": str, "repeat": int, "stage": str, "epoch": int}


@dataclass(frozen=True)
class GrowingHistory:
    """A watcher that adds a line for each epoch. Several workers may share it."""

    path: Path
    lock: Path

    def __call__(self, position: Position) -> None:
        """A file that is open in a spreadsheet is no reason to end a run."""
        if not position.ends_epoch:
            return
        from filelock import FileLock

        with contextlib.suppress(OSError), FileLock(self.lock):
            self.path.touch()
            with self.path.open(encoding="utf-8", newline="") as file:
                lines = csv.DictReader(file)
                header = list(lines.fieldnames or ())
                earlier = None if position.line.keys() <= set(header) else list(lines)
            if earlier is None:
                append_record(self.path, [position.line.get(name) for name in header])
            else:
                write_records(self.path, [*earlier, position.line])


def read_history(path: Path) -> list[dict[str, Any]]:
    """Return the lines as training made them."""
    with path.open(encoding="utf-8", newline="") as file:
        lines = [{key: cell for key, cell in line.items() if cell} for line in csv.DictReader(file)]
    return [{key: TYPES.get(key, float)(cell) for key, cell in line.items()} for line in lines]

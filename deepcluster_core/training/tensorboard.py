"""Writing each epoch for TensorBoard."""

import weakref
from os import PathLike
from pathlib import Path
from typing import Any

from deepcluster_core.training.progress import Position


class TensorBoard:
    """A callback that logs each epoch's losses and scores to a folder. Repeats and candidates get subfolders."""

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder).resolve()
        self._writers: dict[Path, Any] = {}

    def __call__(self, position: Position) -> None:
        """Log an epoch that has ended."""
        if not position.ends_epoch:
            return
        from tensorboard.summary import Writer

        owners = (f"{key}-{value}" for key, value in position.owner.items())
        folder = self.folder.joinpath(*("".join(one if one.isalnum() else "-" for one in owner) for owner in owners))
        if folder not in self._writers:
            self._writers[folder] = Writer(str(folder))
            weakref.finalize(self, self._writers[folder].close)
        for name, value in position.values.items():
            self._writers[folder].add_scalar(f"{position.stage}/{name}", value, position.epoch)
        self._writers[folder].flush()

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker opens writers of its own."""
        return TensorBoard, (self.folder,)

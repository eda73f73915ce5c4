"""Choosing an output folder, so that nothing is ever overwritten."""

import itertools
from datetime import datetime
from pathlib import Path

from deepcluster_core.errors import InputError


def check_unused(folder: Path | None) -> None:
    """Refuse an output folder that holds anything."""
    if folder is None or not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"--out must be a folder, and {folder} is a file.")
    if any(folder.iterdir()):
        held = "holds a run" if (folder / "recipe.yaml").exists() else "is not empty"
        message = f"{folder} already {held}. Choose another --out, or remove it."
        if (folder / "checkpoint" / "run.json").exists():
            message += " To go on with it, add --resume."
        raise InputError(message)


def check_outside(out: Path | None, folder: Path, what: str) -> None:
    """Refuse to write into a folder that has to stay as it is."""
    if out is not None and out.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{out} lies inside {what}. Choose another --out.")


def create_folder(folder: Path | None, name: str) -> Path:
    """Create the given folder, or else a new one under `runs/`."""
    check_unused(folder)
    stem = f"{name}-{datetime.now():%Y%m%d-%H%M%S}"
    for number in itertools.count(1):
        path = folder or Path("runs", stem if number == 1 else f"{stem}-{number}")
        try:
            path.mkdir(parents=True, exist_ok=folder is not None)
            break
        except OSError as error:
            if folder or not path.is_dir():
                raise InputError(f"Cannot create {path}: {error.strerror}. Choose another --out.") from None
    return path

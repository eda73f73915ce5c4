"""Which files of a folder are rows, and what their places say about them."""

import logging
import os
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import UnidentifiedImageError

from deepcluster_core import Dataset, InputError, check_size
from deepcluster_plugins.images import SUFFIXES
from deepcluster_plugins.images.decoding import FORMATS, read_image

log = logging.getLogger("deepcluster")

SYSTEM_NAMES = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "Thumbs.db"}
SPLIT_NAME = re.compile(r"(?<![a-z])(train|test|val)(ing|id|idation)?(set|data)?(?![a-z])")
MAX_WARNINGS = 20


def read_folder(root: Path, shape: tuple[int, ...]) -> Dataset:
    """Read every image, in the order of their paths. Damaged ones are named, and get no row."""
    folder, files = (root, list(_files(root, {root.resolve()}))) if root.is_dir() else (root.parent, [root])
    paths = {file.relative_to(folder).as_posix(): file for file in files}
    ids = sorted(paths)
    check_size((len(ids), *shape))
    x = np.empty((len(ids), *shape), np.uint8)

    def decode(row: int) -> str | None:
        try:
            x[row] = read_image(paths[ids[row]], shape)
        except UnidentifiedImageError:
            return f"it is none of {', '.join(FORMATS)}" if paths[ids[row]].stat().st_size else "the file is empty"
        except Exception as error:  # decoders raise many types for a damaged file
            return str(error) or type(error).__name__
        return None

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        failures = dict(zip(ids, pool.map(decode, range(len(ids))), strict=True))
    damaged = [name for name in ids if failures[name] and paths[name].suffix.lower() in SUFFIXES]
    for name in damaged[:MAX_WARNINGS]:
        log.warning(f"Skipping {name}: {failures[name]}")
    if len(damaged) > MAX_WARNINGS:
        log.warning(
            f"Skipping {len(damaged) - MAX_WARNINGS:,} more unreadable images. A run's metrics.json lists them all."
        )
    rows = [row for row, name in enumerate(ids) if not failures[name]]
    if not rows:
        raise InputError(f"{root} holds no readable image. The formats are {', '.join(FORMATS)}.")
    kept = [ids[row] for row in rows]
    labels, test = _classes(kept)
    return Dataset(x[rows], labels, kept, test, damaged)


def _files(folder: Path, above: set[Path]) -> Iterator[Path]:
    """Walk the visible files. Links are followed, except back up the tree."""
    for path in folder.iterdir():
        if path.name.startswith(".") or path.name in SYSTEM_NAMES:
            continue
        if path.is_dir() and path.resolve() not in above:
            yield from _files(path, above | {path.resolve()})
        elif path.is_file() or not path.exists():  # a dangling link is a damaged image
            yield path


def _classes(ids: list[str]) -> tuple[np.ndarray, np.ndarray | None]:
    """A file's class is its top folder, below any wrapper and any train/ or test/. A loose file has none."""
    folders = [name.split("/")[:-1] for name in ids]
    while all(folders) and len({parts[0] for parts in folders}) == 1 and any(parts[1:] for parts in folders):
        folders = [parts[1:] for parts in folders]
    roles = [_role(parts[0]) if parts else None for parts in folders]
    if _is_split(folders):
        folders = [parts[2:] if parts[1:2] == parts[:1] else parts[1:] for parts in folders]  # unzipping doubles them
    else:
        roles = [None] * len(ids)
    labels = np.array([parts[0] if parts else "" for parts in folders])
    # Without a labelled test folder, the validation folder is what its owner held out.
    held_out = (np.array([role == wanted for role in roles]) & (labels != "") for wanted in ("test", "val"))
    return labels, next((rows for rows in held_out if rows.any()), None)


def _role(folder: str) -> str | None:
    found = SPLIT_NAME.search(folder.lower())
    return found[1] if found else None


def _is_split(folders: list[list[str]]) -> bool:
    """Tell a split from classes, one of which may be called "train": it has other splits, or the same subfolders."""
    below: dict[str, set[str]] = {}
    for top, *rest in filter(None, folders):
        below.setdefault(top, set()).update(rest[:1])
    training = {name for top in below if _role(top) == "train" for name in below[top]}
    others = [top for top in below if _role(top) != "train"]
    return all(map(_role, below)) or (bool(training) and any(_role(top) or below[top] & training for top in others))

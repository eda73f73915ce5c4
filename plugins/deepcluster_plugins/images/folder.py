"""Which files of a folder are rows, and what their places say about them."""

import logging
import os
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
SPLIT_NAMES = {"train", "training", "val", "valid", "validation", "test", "testing"}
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
            return f"it is none of {', '.join(FORMATS)}"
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
    test = None
    if {parts[0].lower() for parts in folders if parts} <= SPLIT_NAMES:
        test = np.array([bool(parts) and parts[0].lower().startswith("test") for parts in folders])
        folders = [parts[1:] for parts in folders]
    labels = np.array([parts[0] if parts else "" for parts in folders])
    return labels, test if test is not None and (labels[test] != "").any() else None

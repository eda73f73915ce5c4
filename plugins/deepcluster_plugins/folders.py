"""Which files of a folder are rows, and what their places say about them."""

import itertools
import logging
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

log = logging.getLogger("deepcluster")

IMAGE_SUFFIXES = {
    ".jpg",
    ".jpeg",
    ".jfif",
    ".png",
    ".bmp",
    ".gif",
    ".tif",
    ".tiff",
    ".webp",
    ".avif",
    ".heic",
    ".pgm",
    ".ppm",
}
TEXT_SUFFIXES = {".txt", ".text", ".md", ".rst", ".eml"}
SYSTEM_NAMES = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "Thumbs.db"}
SPLIT_NAME = re.compile(r"(?<![a-z])(train|test|val)(ing|id|idation)?(set|data)?(?![a-z])")
MAX_WARNINGS = 20
PEEKED_FILES = 2_000


def files_by_id(root: Path) -> dict[str, Path]:
    """Return a folder's visible files by their relative paths, in order. A single file stands for itself."""
    folder, files = (root, _files(root, {root.resolve()})) if root.is_dir() else (root.parent, iter([root]))
    return dict(sorted((file.relative_to(folder).as_posix(), file) for file in files))


def holds_texts(path: Path) -> bool:
    """Tell a folder of texts from one of images, which may have a caption beside each."""
    files = itertools.islice(_files(path, {path.resolve()}), PEEKED_FILES) if path.is_dir() else iter(())
    suffixes = [file.suffix.lower() for file in files]
    return sum(suffix in TEXT_SUFFIXES for suffix in suffixes) > 3 * sum(
        suffix in IMAGE_SUFFIXES for suffix in suffixes
    )


def announce_skipped(reasons: Mapping[str, str]) -> None:
    """Name the files that could not be read."""
    for name in list(reasons)[:MAX_WARNINGS]:
        log.warning(f"Skipping {name}: {reasons[name]}")
    if len(reasons) > MAX_WARNINGS:
        log.warning(
            f"Skipping {len(reasons) - MAX_WARNINGS:,} more unreadable files. A run's metrics.json lists them all."
        )


def _files(folder: Path, above: set[Path]) -> Iterator[Path]:
    """Walk the visible files. Links are followed, except back up the tree."""
    for path in folder.iterdir():
        if path.name.startswith(".") or path.name in SYSTEM_NAMES:
            continue
        if path.is_dir() and path.resolve() not in above:
            yield from _files(path, above | {path.resolve()})
        elif path.is_file() or not path.exists():  # a dangling link is a damaged image
            yield path


def classes(ids: list[str]) -> tuple[np.ndarray, np.ndarray | None]:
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

"""Which files of a folder are rows, and what their places say about them."""

import itertools
import logging
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

log = logging.getLogger("deepcluster")

IMAGE_SUFFIXES = {
    ".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".avif", ".heic", ".pgm", ".ppm",
}  # fmt: skip
"""Those of image files, in lower case."""
TEXT_SUFFIXES = {".txt", ".text", ".md", ".rst", ".eml"}
"""Those of text files, in lower case."""
PART_SUFFIXES = {".csv", ".tsv", ".parquet", ".pq", ".jsonl", ".ndjson"}
"""Those of the files that a folder holds as the parts of one table."""
SYSTEM_NAMES = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information", "Thumbs.db", "_SUCCESS"}
SPLIT_NAME = re.compile(r"(?<![a-z])(train|test|val)(ing|id|idation)?(set|data)?(?![a-z])")
MAX_WARNINGS = 20
PEEKED_FILES = 2_000
TEXTS_PER_IMAGE = 3  # more than this, and they are no captions


def visible_files(folder: Path) -> Iterator[Path]:
    """Walk a folder at any depth, without hidden files, system files and runs. Links are followed, but not upwards."""
    return _files(folder, {folder.resolve()})


def files_by_id(root: Path) -> dict[str, Path]:
    """Return a folder's visible files by their relative paths, in order. A single file stands for itself."""
    if not root.is_dir():
        return {root.name: root}
    return dict(sorted((file.relative_to(root).as_posix(), file) for file in visible_files(root)))


def holds_texts(path: Path) -> bool:
    """Tell a folder of texts from one of images, which may have a caption beside each."""
    suffixes = _suffixes_in(path)
    texts = sum(suffix in TEXT_SUFFIXES for suffix in suffixes)
    images = sum(suffix in IMAGE_SUFFIXES for suffix in suffixes)
    return texts > TEXTS_PER_IMAGE * images and not holds_tables(path)


def holds_tables(path: Path) -> bool:
    """Tell a folder of a table's parts from one of images or texts with a list of their labels."""
    suffixes = _suffixes_in(path)
    parts = sum(suffix in PART_SUFFIXES for suffix in suffixes)
    return parts > 0 and 2 * parts >= len(suffixes) and not IMAGE_SUFFIXES & set(suffixes)


def holds_cells(path: Path) -> bool:
    """Tell an HDF5 file of counts, in the layout of AnnData or of 10x, from one of plain arrays."""
    import h5py

    try:
        with h5py.File(path, "r") as file:
            groups = [file.get(name) for name in file if isinstance(file.get(name, getlink=True), h5py.HardLink)]
            return "obs" in file or any(isinstance(group, h5py.Group) and "barcodes" in group for group in groups)
    except OSError:  # the reader of counts names the damage
        return True


def table_suffix(path: Path) -> str:
    """Return a file's suffix in lower case, or the one before .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def announce_skipped(reasons: Mapping[str, str]) -> None:
    """Warn of the files that could not be read, given the reason for each."""
    for name in list(reasons)[:MAX_WARNINGS]:
        log.warning(f"Skipping {name}: {reasons[name]}")
    if len(reasons) > MAX_WARNINGS:
        log.warning(
            f"Skipping {len(reasons) - MAX_WARNINGS:,} more unreadable files. A run's metrics.json lists them all."
        )


def classes_of_files(ids: list[str]) -> tuple[np.ndarray, np.ndarray | None]:
    """Return the files' labels, and which files are a test split, if any is.

    A file's class is its top folder, below any wrapper and any train/ or test/. A loose file has none.
    """
    folders = [name.split("/")[:-1] for name in ids]
    while _has_a_wrapper(folders):
        folders = [parts[1:] for parts in folders]
    roles: list[str | None] = [None] * len(ids)
    if _is_split(folders):
        roles = [_role(parts[0]) if parts else None for parts in folders]
        folders = [_below_the_split(parts) for parts in folders]
    labels = np.array([parts[0] if parts else "" for parts in folders])
    # Without a labelled test folder, the validation folder is what its owner held out.
    for wanted in "test", "val":
        held_out = np.array([role == wanted for role in roles]) & (labels != "")
        if held_out.any():
            return labels, held_out
    return labels, None


def _suffixes_in(path: Path) -> list[str]:
    return [table_suffix(file) for file in itertools.islice(visible_files(path), PEEKED_FILES)] if path.is_dir() else []


def _is_a_run(folder: Path) -> bool:
    has_results = any((folder / name).exists() for name in ("model", "checkpoint", "history.csv"))
    return (has_results and (folder / "recipe.yaml").exists()) or (folder / "recipes.json").exists()


def _files(folder: Path, above: set[Path]) -> Iterator[Path]:
    for path in folder.iterdir():
        if path.name.startswith(".") or path.name in SYSTEM_NAMES:
            continue
        if path.is_dir() and path.resolve() not in above and not _is_a_run(path):
            yield from _files(path, above | {path.resolve()})
        elif path.is_file() or not path.exists():  # a dangling link is a damaged image
            yield path


def _has_a_wrapper(folders: list[list[str]]) -> bool:
    if not all(folders):
        return False
    tops = {parts[0] for parts in folders}
    return len(tops) == 1 and any(len(parts) > 1 for parts in folders)


def _below_the_split(parts: list[str]) -> list[str]:
    is_doubled = parts[1:2] == parts[:1]  # as unzipping makes train/train/
    return parts[2:] if is_doubled else parts[1:]


def _role(folder: str) -> str | None:
    found = SPLIT_NAME.search(folder.lower())
    return found[1] if found else None


def _is_split(folders: list[list[str]]) -> bool:
    """Tell a split from classes, one of which may be called "train": it has other splits, or the same subfolders."""
    below: dict[str, set[str]] = {}
    for top, *rest in filter(None, folders):
        below.setdefault(top, set()).update(rest[:1])
    if all(map(_role, below)):
        return True
    training_classes = {name for top in below if _role(top) == "train" for name in below[top]}
    others = [top for top in below if _role(top) != "train"]
    return bool(training_classes) and any(_role(top) or below[top] & training_classes for top in others)

"""The results of costly transforms, kept on disk so that no later run computes them again.

A file holds the features of one chunk of rows, and is named by a hash of everything that decides them.
So an interrupted transform goes on where it stopped, and nothing ever has to be invalidated.
"""

import contextlib
import hashlib
import logging
import os
import re
import sys
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import platformdirs

from deepcluster_core.data.rows import Rows, fingerprint_of, form_of

if TYPE_CHECKING:
    from deepcluster_core.interfaces.transform import State, Transform

log = logging.getLogger("deepcluster")

MAX_BYTES = 2**31
OWN_FILE = re.compile(r"features-\w+\.(npz|partial)")


def cache_folder() -> Path | None:
    """Return where features are kept, or None if `DCLUSTER_CACHE` is "off"."""
    chosen = os.environ.get("DCLUSTER_CACHE") or platformdirs.user_cache_dir("dcluster")
    return None if chosen == "off" else Path(chosen).expanduser() / "features"


class FeatureCache(contextlib.AbstractContextManager["FeatureCache"]):
    """The cache of one fitted transform. A cache that cannot be read or written only costs time."""

    def __init__(self, transform: "Transform", state: "State") -> None:
        self.name, self.folder = transform.name, cache_folder()
        self.key = _key(transform, state)
        self.reused_rows = self.written_bytes = 0

    def result(self, chunk: Rows, compute: Callable[[Rows], Rows]) -> Rows:
        """Return the chunk's features, from the cache if it has them."""
        if self.folder is None or self.key is None:
            return compute(chunk)
        path = self.folder / f"features-{_hash(self.key, fingerprint_of(chunk))}.npz"
        features = _read(path)
        if features is not None:
            self.reused_rows += len(features)
            return features
        features = compute(chunk)
        if form_of(features) == "array" and self.written_bytes + features.nbytes <= MAX_BYTES:
            with contextlib.suppress(OSError):
                _write(path, features)
                self.written_bytes += features.nbytes
        return features

    def __exit__(self, *_: object) -> None:
        if self.reused_rows:
            log.info(f"{self.name}: the features of {self.reused_rows:,} rows came from {self.folder}")
        if self.folder and self.written_bytes:
            with contextlib.suppress(OSError):  # another run may be trimming too
                _trim(self.folder)


def _key(transform: "Transform", state: "State") -> str | None:
    """Return None for a class from a notebook, whose code cannot be compared with that of an earlier run."""
    if not _source_files(type(transform)):
        return None
    bases = [one for one in type(transform).__mro__ if not one.__module__.startswith("pydantic")]
    files = sorted({file for base in bases for file in _source_files(base)})
    code = [file.read_bytes() for file in files]
    learned = [f"{name} {fingerprint_of(np.atleast_1d(state[name]))}" for name in sorted(state)]
    return _hash(repr(transform), *code, *learned, *transform.depends_on(state))


def _source_files(transform: type) -> list[Path]:
    """Return the file that defines a class and, in a package, the files beside and below it."""
    module = sys.modules.get(transform.__module__)
    path = Path(getattr(module, "__file__", None) or "")
    if not path.is_file():
        return []
    return sorted(path.parent.rglob("*.py")) if getattr(module, "__package__", None) else [path]


def _hash(*parts: str | bytes) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _read(path: Path) -> np.ndarray | None:
    try:
        with np.load(path) as saved:  # the archive's checksum shows any damage
            features = saved["features"]
    except OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile:
        return None
    with contextlib.suppress(OSError):
        os.utime(path)
    return features


def _write(path: Path, features: np.ndarray) -> None:
    """Only the user can read the file, and runs that write it at once each have a partial one of their own."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, partial = tempfile.mkstemp(".partial", "features-", path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            np.savez(file, features=features)
        os.replace(partial, path)
    finally:
        Path(partial).unlink(missing_ok=True)


def _trim(folder: Path) -> None:
    """Delete the files that were used longest ago, until the rest are within the limit."""
    files = {path: path.stat() for path in folder.iterdir() if OWN_FILE.fullmatch(path.name)}
    size = sum(facts.st_size for facts in files.values())
    for path in sorted(files, key=lambda path: files[path].st_mtime_ns):
        if size <= MAX_BYTES:
            break
        path.unlink(missing_ok=True)
        size -= files[path].st_size

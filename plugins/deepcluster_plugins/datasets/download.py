"""A data set's files: found in the cache or downloaded, and checked by their MD5."""

import gzip
import hashlib
import io
import logging
import os
import zlib
from collections.abc import Mapping, Sequence
from http.client import HTTPException, IncompleteRead
from pathlib import Path
from urllib.request import urlopen

import platformdirs

from deepcluster_core import InputError

log = logging.getLogger("deepcluster")

CONNECT_SECONDS = 4  # so that a machine without a network is told soon
STALL_SECONDS = 60
MAX_BYTES = 200_000_000


def read_files(name: str, checksums: Mapping[str, str], mirrors: Sequence[str]) -> list[bytes]:
    """Return the content of each file, without its gzip. A checksum may be of the file or of that content."""
    folder = Path(os.environ.get("DCLUSTER_DATA") or platformdirs.user_cache_dir("dcluster")).expanduser() / name
    if own := os.environ.get("DCLUSTER_MIRROR"):
        mirrors = [f"{own.rstrip('/')}/{name}/"]
    contents = []
    for file, checksum in checksums.items():
        unpacked = folder / file.removesuffix(".gz")
        path = unpacked if unpacked.is_file() and not (folder / file).is_file() else folder / file
        if not path.exists() and (failure := _download(path, checksum, mirrors)):
            raise InputError(
                f"'{name}' is not in {folder}, and the download failed ({failure}).\n"
                f"Put these files in that folder, or set DCLUSTER_DATA to the one that holds {name}/:\n"
                + "".join(f"  {mirrors[0]}{needed}\n" for needed in checksums)
                + "This needs no download: dcluster run dac_digits"
            )
        content = _checked(path.read_bytes(), checksum)
        if content is None:
            raise InputError(f"{path} is damaged, or is not from '{name}'. Delete it, and it will be downloaded again.")
        contents.append(content)
    return contents


def _download(path: Path, checksum: str, mirrors: Sequence[str]) -> str | None:
    """Fetch a file from the first mirror that has it right. Return the last failure if none has."""
    failure = None
    for mirror in mirrors:
        log.info(f"Downloading {mirror}{path.name}")
        try:
            try:
                packed = _fetch(mirror + path.name, CONNECT_SECONDS)
            except TimeoutError:  # it is there, but slow: a failure to connect is a URLError
                packed = _fetch(mirror + path.name, STALL_SECONDS)
            if _checked(packed, checksum) is None:
                failure = f"{mirror}{path.name} has the wrong checksum"
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_suffix(f".{os.getpid()}.partial")
            partial.write_bytes(packed)
            partial.replace(path)
            return None
        except IncompleteRead:
            failure = f"the transfer of {mirror}{path.name} was cut short; try again"
        except (OSError, HTTPException) as error:
            failure = str(error)
    return failure


def _fetch(address: str, timeout: float) -> bytes:
    with urlopen(address, timeout=timeout) as response:
        content = response.read(MAX_BYTES)
        if len(content) < min(int(response.headers.get("Content-Length", 0)), MAX_BYTES):
            raise IncompleteRead(content)
    return content


def _checked(file: bytes, checksum: str) -> bytes | None:
    try:
        is_packed = file.startswith(b"\x1f\x8b")  # browsers unpack some downloads and keep the name
        content = gzip.GzipFile(fileobj=io.BytesIO(file)).read(MAX_BYTES) if is_packed else file
    except OSError, EOFError, zlib.error:
        return None
    is_right = any(hashlib.md5(one, usedforsecurity=False).hexdigest() == checksum for one in (file, content))
    return content if is_right else None

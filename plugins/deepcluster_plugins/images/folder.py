"""From a folder of images to pixels."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import UnidentifiedImageError

from deepcluster_core import Dataset, InputError, check_size, collected
from deepcluster_core.toolkit import IMAGE_SUFFIXES, announce_skipped, classes_of_files, files_by_id

from .decoding import FORMATS, large_images_allowed, read_image, white_of


@large_images_allowed()
def read_folder(root: Path, shape: tuple[int, ...], white: int | None = None) -> Dataset:
    """Read every image once, in the order of their paths. Damaged ones are named, and get no row."""
    paths = files_by_id(root)
    check_size((len(paths), *shape), streamed=True)
    white = white or max(map(white_of, paths.values()), default=0) or 2**16 - 1

    def decode(path: Path) -> np.ndarray | str:
        try:
            return read_image(path, shape, white)
        except UnidentifiedImageError:
            return f"it is none of {', '.join(FORMATS)}" if path.stat().st_size else "the file is empty"
        except Exception as error:  # decoders raise many types for a damaged file
            return str(error) or type(error).__name__

    ids: list[str] = []
    damaged: dict[str, str] = {}

    def readable(decoded: Iterable[np.ndarray | str]) -> Iterator[np.ndarray]:
        for name, pixels in zip(paths, decoded, strict=True):
            if not isinstance(pixels, str):
                ids.append(name)
                yield pixels[None]
            elif paths[name].suffix.lower() in IMAGE_SUFFIXES:
                damaged[name] = pixels

    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        x = collected(readable(pool.map(decode, paths.values())), len(paths))
    finally:
        pool.shutdown(cancel_futures=True)
    announce_skipped(damaged)
    if not ids:
        raise InputError(f"{root} holds no readable image or text. The image formats are {', '.join(FORMATS)}.")
    labels, test = classes_of_files(ids)
    return Dataset(x, labels, ids, test, list(damaged), {"white": white})

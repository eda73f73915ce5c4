"""From a folder of images to pixels."""

import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import UnidentifiedImageError

from deepcluster_core import Dataset, InputError, check_size
from deepcluster_plugins.folders import IMAGE_SUFFIXES, announce_skipped, classes, files_by_id
from deepcluster_plugins.images.decoding import FORMATS, read_image


def read_folder(root: Path, shape: tuple[int, ...]) -> Dataset:
    """Read every image once, in the order of their paths. Damaged ones are named, and get no row."""
    paths = files_by_id(root)
    check_size((len(paths), *shape), bytes_each=1)

    def decode(path: Path) -> np.ndarray | str:
        try:
            return read_image(path, shape)
        except UnidentifiedImageError:
            return f"it is none of {', '.join(FORMATS)}" if path.stat().st_size else "the file is empty"
        except Exception as error:  # decoders raise many types for a damaged file
            return str(error) or type(error).__name__

    ids, damaged = [], {}
    # The pixels go to a file without a name, so that the system can page them out.
    with ThreadPoolExecutor(os.cpu_count()) as pool, tempfile.TemporaryFile() as file:
        for name, pixels in zip(paths, pool.map(decode, paths.values()), strict=True):
            if not isinstance(pixels, str):
                ids.append(name)
                file.write(pixels.tobytes())
            elif paths[name].suffix.lower() in IMAGE_SUFFIXES:
                damaged[name] = pixels
        announce_skipped(damaged)
        if not ids:
            raise InputError(f"{root} holds no readable image or text. The image formats are {', '.join(FORMATS)}.")
        file.flush()
        x = np.asarray(np.memmap(file, np.uint8, "r", shape=(len(ids), *shape)))
    labels, test = classes(ids)
    return Dataset(x, labels, ids, test, list(damaged))

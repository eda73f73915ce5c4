"""From images to DINOv2's features."""

import functools
import math
from pathlib import Path
from typing import Any

import numpy as np

from deepcluster_core import load_keras
from deepcluster_core.toolkit import unit_length

from .hub import read_model

IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)
IMAGES_PER_CALL = 4


def embed_images(images: np.ndarray, folder: Path, size: int, crop: float) -> np.ndarray:
    """Return the class token, scaled to length 1, for images from 0 to 1. Every call has one shape."""
    network, patch = _network(folder, size)
    tokens = []
    for start in range(0, len(images), IMAGES_PER_CALL):
        some = np.resize(images[start : start + IMAGES_PER_CALL], (IMAGES_PER_CALL, *images.shape[1:]))
        tokens.append(network.predict_on_batch(_patches(_resized(some, size, crop), patch)))
    return unit_length(np.concatenate(tokens)[: len(images)])


def _resized(images: np.ndarray, size: int, crop: float) -> np.ndarray:
    from keras import ops

    side, images = round(size / crop), images.astype(np.float32)
    if images.shape[1:3] != (side, side):
        resized = ops.image.resize(images, (side, side), "bicubic", True, True, data_format="channels_last")
        images = ops.convert_to_numpy(resized)
    middle = slice((side - size) // 2, (side - size) // 2 + size)
    return (images[:, middle, middle] - IMAGENET_MEAN) / IMAGENET_DEVIATION


def _patches(images: np.ndarray, patch: int) -> np.ndarray:
    count, across = len(images), images.shape[1] // patch
    cut = images.reshape(count, across, patch, across, patch, 3)
    return cut.transpose(0, 1, 3, 5, 2, 4).reshape(count, across**2, -1)


@functools.lru_cache(maxsize=1)
def _network(folder: Path, size: int) -> tuple[Any, int]:
    config, arrays = read_model(folder, "dinov2")
    load_keras()
    from .transformer import Dino

    patch, projection = config["patch_size"], "embeddings.patch_embeddings.projection"
    used = {name: array for name, array in arrays.items() if name.startswith(("encoder", "layernorm"))}
    used["patch.weight"] = arrays[f"{projection}.weight"].reshape(config["hidden_size"], -1)
    used["patch.bias"] = arrays[f"{projection}.bias"]
    used["places"] = _places(arrays["embeddings.position_embeddings"], arrays["embeddings.cls_token"], size // patch)
    network = Dino(config, used)
    network.jit_compile = True  # every call has one shape, so XLA compiles once
    return network, patch


def _places(learned: np.ndarray, class_token: np.ndarray, across: int) -> np.ndarray:
    """The model has learned a finer grid of places than these images have."""
    from keras import ops

    side, width = math.isqrt(learned.shape[1] - 1), learned.shape[2]
    grid = learned[:, 1:].reshape(1, side, side, width).astype(np.float32)
    grid = ops.convert_to_numpy(ops.image.resize(grid, (across, across), "bicubic", data_format="channels_last"))
    return np.concatenate([learned[:, :1] + class_token, grid.reshape(1, -1, width)], axis=1)

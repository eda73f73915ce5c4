"""Fetching and running the networks. A call's shape never depends on other rows, so a row's result does not."""

import functools
import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from deepcluster_core import InputError, State, load_keras
from deepcluster_core.toolkit import unit_length

FILES = ["config.json", "model.safetensors", "tokenizer.json"]
IMAGENET_MEAN, IMAGENET_DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
IMAGES_PER_CALL = 2  # on some processors, TensorFlow takes eight times as long for one alone
TOKEN_STEP = 32  # texts are padded to a multiple, so that few lengths have to be compiled


def locate(model: str) -> State:
    """Return where a model is: a folder's whole path, or the hub's revision, so that it cannot change later."""
    if (folder := Path(model).expanduser()).is_dir():
        return {"folder": np.array(str(folder.resolve()))}
    return {"revision": np.array(_download(model, None).name)}


def embed_images(images: np.ndarray, size: int, folder: Path) -> np.ndarray:
    """Return DINOv2's class token for images from 0 to 1."""
    network = _network(folder, "dinov2", image_shape=(size, size, 3), apply_layernorm=True)
    from keras import ops

    if images.shape[1:3] != (size, size):
        resized = ops.image.resize(images, (size, size), "bicubic", True, True, data_format="channels_last")
        images = ops.convert_to_numpy(resized)
    images = ((images - IMAGENET_MEAN) / IMAGENET_DEVIATION).astype(np.float32)
    calls = np.resize(images, (math.ceil(len(images) / IMAGES_PER_CALL), IMAGES_PER_CALL, *images.shape[1:]))
    tokens = np.concatenate([network.predict_on_batch({"images": some})[:, 0] for some in calls])
    return unit_length(tokens[: len(images)])


def embed_texts(texts: Sequence[str], most: int, folder: Path) -> np.ndarray:
    """Return the mean of BERT's outputs over each text's tokens."""
    from tokenizers import Tokenizer, Truncation  # keras-hub's own turns accented words into [UNK]

    network, embeddings = _network(folder, "bert"), []
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
    for text in texts:
        ids = tokenizer.encode(text[: 50 * most], padding=None, truncation=Truncation(most)).ids
        padded = np.zeros((1, math.ceil(len(ids) / TOKEN_STEP) * TOKEN_STEP), np.int32)
        padded[0, : len(ids)] = ids
        mask = (np.arange(padded.size) < len(ids))[None]
        outputs = network.predict_on_batch({"token_ids": padded, "segment_ids": 0 * padded, "padding_mask": mask})
        embeddings.append(outputs["sequence_output"][mask].mean(axis=0))
    return unit_length(np.array(embeddings))


def folder_of(model: str, state: State) -> Path:
    """Return where the model's files are. Only the name in the component's own options is ever fetched."""
    return Path(str(state["folder"])) if "folder" in state else _download(model, str(state["revision"]))


@functools.cache
def _download(model: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(model, revision=revision, allow_patterns=FILES))
    except Exception as error:  # the hub's client raises the errors of several libraries
        raise InputError(
            f"'{model}' is not a folder, and could not be fetched from the Hugging Face hub ({type(error).__name__}). "
            "Without a network, copy its files to a folder and give that as the option 'model'."
        ) from error


@functools.cache
def _network(folder: Path, kind: str, **options: Any) -> Any:
    if not all((folder / name).is_file() for name in FILES[: 3 if kind == "bert" else 2]):
        raise InputError(f"The model in {folder} lacks one of {', '.join(FILES)}.")
    config = json.loads((folder / "config.json").read_bytes())
    if config.get("model_type") != kind or "registered_name" in config:  # Keras's own format can name code to import
        raise InputError(f"The model in {folder} is not a '{kind}' in the format of the transformers library.")
    load_keras()
    from keras_hub.models import Backbone

    return Backbone.from_preset(str(folder), **options)

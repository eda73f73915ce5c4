"""Finding a model's files: in a folder, in the Hugging Face cache, or on the hub."""

import functools
import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from deepcluster_core import InputError, State

log = logging.getLogger("deepcluster")

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DINO = "facebook/dinov2-small"
REVISIONS = {
    ENGLISH: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    MULTILINGUAL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    DINO: "ed25f3a31f01632728cabb09d1542f84ab7b0056",
}
CONFIG, WEIGHTS, TOKENIZER, POOLING = "config.json", "model.safetensors", "tokenizer.json", "1_Pooling/config.json"
ANSWER_SECONDS = 4


class Unreachable(InputError):
    """A model is neither in the cache nor to be had from the hub."""


def locate(model: str, files: Sequence[str]) -> State:
    """Return where a model is: a folder's whole path, or the hub's revision, so that it cannot change later."""
    folder = Path(model).expanduser()
    if folder.is_dir():
        return {"folder": np.array(str(folder.resolve()))}
    return {"revision": np.array(download(model, REVISIONS.get(model), tuple(files)).name)}


def folder_of(model: str, state: State, files: Sequence[str]) -> Path:
    """Return the folder with a located model's files."""
    folder = Path(str(state["folder"])) if "folder" in state else download(model, str(state["revision"]), tuple(files))
    for name in files:
        if not (folder / name).is_file():
            raise InputError(f"The model in {folder} lacks {name}.")
    return folder


@functools.cache
def download(model: str, revision: str | None, files: tuple[str, ...]) -> Path:
    """Return the model's folder in the cache. The hub is asked only if a file, or the revision, is not known."""
    import huggingface_hub as hub

    try:
        cached = [hub.try_to_load_from_cache(model, name, revision=revision) for name in files]
        is_cached = all(isinstance(path, str) for path in cached)
        if not (is_cached and revision) and _answers(model, revision, is_cached):
            log.info(f"Fetching {model} from the Hugging Face hub.")
            return Path(hub.snapshot_download(model, revision=revision, allow_patterns=[*files, POOLING]))
        return Path(str(cached[0])).parent
    except Exception as error:  # the hub's client raises the errors of several libraries
        raise Unreachable(
            f"'{model}' is not a folder, and could not be fetched from the Hugging Face hub ({type(error).__name__}). "
            "Without a network, copy its files to a folder and give that as the option 'model'."
        ) from error


def read_model(folder: Path, kind: str) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Return a model's settings and its weights. Neither file can hold code."""
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    try:
        config = json.loads((folder / CONFIG).read_bytes())
        if config.get("model_type") != kind or config.get("hidden_act", "gelu") != "gelu":
            raise InputError(f"The model in {folder} is not a '{kind}' in the format of the transformers library.")
        arrays = load_file(folder / WEIGHTS)
    except InputError:
        raise
    except (OSError, ValueError, TypeError, SafetensorError) as error:
        raise InputError(f"The model in {folder} is damaged ({error}). Delete it, and fetch it again.") from None
    return config, {_usual_name(name, kind): array for name, array in arrays.items()}


def _answers(model: str, revision: str | None, can_do_without: bool) -> bool:
    """Ask the hub once, briefly. A download would try again and again, for a minute."""
    import huggingface_hub as hub

    try:
        hub.model_info(model, revision=revision, timeout=ANSWER_SECONDS)
    except Exception:
        if can_do_without:
            return False
        raise
    return True


def _usual_name(name: str, kind: str) -> str:
    """Older files, and those of whole classifiers, name some weights otherwise."""
    return name.removeprefix(f"{kind}.").replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")

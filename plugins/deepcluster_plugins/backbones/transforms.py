"""The transforms and their options."""

from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from deepcluster_core import InputError, Rows, State, Transform, choose_backend, form_of
from deepcluster_core.toolkit import as_image, is_grey_or_rgb

INSTALL = 'In a clone of dcluster, run: pip install ".[backbones]"'


class _Backbone(Transform):
    costly = True

    def check_ready(self) -> None:
        """The extra has to be installed."""
        if not all(map(find_spec, ("keras_hub", "huggingface_hub", "safetensors", "tokenizers"))):
            raise InputError(f"'{self.name}' is a pretrained network, and its extra is not installed. {INSTALL}")
        choose_backend()

    def depends_on(self, state: State) -> list[str]:
        """The libraries, and the files of a local model. One from the hub has its revision in the state."""
        libraries = [choose_backend(), *map(version, ["keras", "keras-hub", "tokenizers"])]
        files = sorted(Path(str(state["folder"])).glob("*")) if "folder" in state else []
        return libraries + [
            f"{file} {file.stat().st_size} {file.stat().st_mtime_ns}" for file in files if file.exists()
        ]


class Dinov2(_Backbone):
    """Describe each photograph by DINOv2's features, scaled to length 1. Pixels cluster little better than chance."""

    name = "dinov2"

    model: str = "facebook/dinov2-small"
    """A name on the Hugging Face hub, or a folder with its config.json and model.safetensors."""
    size: int = Field(default=224, ge=28, le=518, multiple_of=14)
    """The side in pixels at which the network sees an image."""

    def fit(self, x: Rows, labels: np.ndarray | None) -> State:
        """Find the value of white."""
        from .networks import locate

        as_image(x.shape[1:])  # which has advice for channels that come first
        if not is_grey_or_rgb(x.shape[1:]) or x.min() < 0 or x.max() > 255:
            raise InputError("'dinov2' reads grey or RGB images, with values from 0 to 1 or from 0 to 255.")
        return {"white": np.array(255.0 if x.max() > 1 else 1.0), **locate(self.model)}

    def apply(self, x: Rows, state: State) -> np.ndarray:
        """Return the features."""
        self.check_ready()
        from .networks import embed_images, folder_of

        images = x.reshape(-1, *as_image(x.shape[1:])) / state["white"]
        return embed_images(images, self.size, folder_of(self.model, state))


class SentenceEmbedding(_Backbone):
    """Describe each row's text by a sentence transformer's embedding, scaled to length 1."""

    name = "sentence_embedding"
    reads = frozenset({"table"})

    model: str = "sentence-transformers/all-MiniLM-L6-v2"
    """A BERT on the Hugging Face hub, or a folder with its config.json, model.safetensors and tokenizer.json."""
    columns: list[str] = []
    """The columns to join into one text. The default is all that hold text."""
    tokens: int = Field(default=256, ge=8, le=512)
    """A longer text is cut off here."""

    def fit(self, x: Rows, labels: np.ndarray | None) -> State:
        """Choose the columns."""
        from deepcluster_core.toolkit.tables import treatment_of

        from .networks import locate

        names: Any = x.columns if form_of(x) == "table" else []
        chosen = self.columns or [name for name in names if treatment_of(name, x[name])[0] == "text"]
        if not chosen:
            raise InputError("'sentence_embedding' found no column of text. Name one in its option 'columns'.")
        return {"columns": np.array(chosen), "all": np.array(list(names), str), **locate(self.model)}

    def apply(self, x: Rows, state: State) -> np.ndarray:
        """Return the embeddings."""
        self.check_ready()
        from deepcluster_core.toolkit import tables

        from .networks import embed_texts, folder_of

        names = state["columns"].tolist()
        tables.require_columns(x, names)
        columns = [tables.texts(x[name]) for name in names]
        texts = ["\n".join(cells) for cells in zip(*columns, strict=True)]
        return embed_texts(texts, self.tokens, folder_of(self.model, state))

    def describe(self, state: State) -> dict[str, str]:
        """Say which columns are read."""
        read, unread = f"text: embedded by {self.model}", "ignored: this recipe reads only text"
        return {name: read if name in state["columns"] else unread for name in state["all"].tolist()}

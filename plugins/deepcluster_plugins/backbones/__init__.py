"""Pretrained networks as preprocessing. They need the extra `backbones`."""

from importlib.util import find_spec
from typing import Any

import numpy as np
from pydantic import Field

from deepcluster_core import InputError, Rows, Spec, State, Transform, form_of, hookimpl
from deepcluster_plugins.layout import as_image

INSTALL = 'In a clone of dcluster, run: pip install ".[backbones]"'


class _Backbone(Transform):
    def check_ready(self) -> None:
        """The extra has to be installed."""
        if not all(map(find_spec, ("keras_hub", "huggingface_hub", "safetensors", "tokenizers"))):
            raise InputError(f"'{self.name}' is a pretrained network, and its extra is not installed. {INSTALL}")


class Dinov2(_Backbone):
    """Describe each photograph by DINOv2's features, scaled to length 1. Pixels cluster little better than chance."""

    name = "dinov2"

    model: str = "facebook/dinov2-small"
    """A name on the Hugging Face hub, or a folder with its config.json and model.safetensors."""
    size: int = Field(default=224, ge=28, le=518, multiple_of=14)
    """The side in pixels at which the network sees an image."""

    def fit(self, x: Rows, labels: np.ndarray | None) -> State:
        """Find the value of white."""
        from deepcluster_plugins.backbones.networks import locate

        height, _, channels = as_image(x.shape[1:])
        if height == 1 or channels not in {1, 3} or x.min() < 0 or x.max() > 255:
            raise InputError("'dinov2' reads grey or RGB images, with values from 0 to 1 or from 0 to 255.")
        return {"white": np.array(255.0 if x.max() > 1 else 1.0), **locate(self.model)}

    def apply(self, x: Rows, state: State) -> np.ndarray:
        """Return the features."""
        self.check_ready()
        from deepcluster_plugins.backbones.networks import embed_images, folder_of

        return embed_images(
            x.reshape(-1, *as_image(x.shape[1:])) / state["white"], self.size, folder_of(self.model, state)
        )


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
        from deepcluster_plugins.backbones.networks import locate
        from deepcluster_plugins.columns.treatments import judge

        names: Any = x.columns if form_of(x) == "table" else []
        if not (chosen := self.columns or [name for name in names if judge(name, x[name])[0] == "text"]):
            raise InputError("'sentence_embedding' found no column of text. Name one in its option 'columns'.")
        return {"columns": np.array(chosen), "all": np.array(list(names), str), **locate(self.model)}

    def apply(self, x: Rows, state: State) -> np.ndarray:
        """Return the embeddings."""
        self.check_ready()
        from deepcluster_plugins.backbones.networks import embed_texts, folder_of
        from deepcluster_plugins.columns import cells, encoding

        encoding.require(x, names := state["columns"].tolist())
        texts = ["\n".join(parts) for parts in zip(*(cells.texts(x[name]) for name in names), strict=True)]
        return embed_texts(texts, self.tokens, folder_of(self.model, state))

    def describe(self, state: State) -> dict[str, str]:
        """Say which columns are read."""
        read, unread = f"text: embedded by {self.model}", "ignored: this recipe reads only text"
        return {name: read if name in state["columns"] else unread for name in state["all"].tolist()}


@hookimpl
def deepcluster_components() -> list[type[Spec]]:
    return [Dinov2, SentenceEmbedding]

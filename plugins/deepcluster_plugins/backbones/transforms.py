"""A transform for each kind of pretrained network."""

from importlib.metadata import version
from pathlib import Path

import numpy as np
from pydantic import Field

from deepcluster_core import InputError, Rows, State, Transform, choose_backend, form_of
from deepcluster_core.toolkit import as_image, is_grey_or_rgb

from . import hub, photos, sentences

PHOTO_FILES = hub.CONFIG, hub.WEIGHTS
TEXT_FILES = hub.CONFIG, hub.WEIGHTS, hub.TOKENIZER


class _Backbone(Transform):
    costly = True

    def check_ready(self) -> None:
        """It runs on a backend."""
        choose_backend()

    def depends_on(self, state: State) -> list[str]:
        """The libraries, and the files of a local model. One from the hub has its revision in the state."""
        libraries = [choose_backend(), version("keras"), version("tokenizers")]
        paths = sorted(Path(str(state["folder"])).glob("*")) if "folder" in state else []
        files = {path: path.stat() for path in paths if path.exists()}
        return libraries + [f"{path} {facts.st_size} {facts.st_mtime_ns}" for path, facts in files.items()]


class Dinov2(_Backbone):
    """Describe each photograph by DINOv2's features, scaled to length 1. Pixels cluster little better than chance."""

    name = "dinov2"

    model: str = hub.DINO
    """A name on the Hugging Face hub, or a folder with its config.json and model.safetensors."""
    size: int = Field(default=224, ge=28, le=518, multiple_of=14)
    """The side in pixels at which the network sees an image."""
    crop: float = Field(default=1.0, ge=0.5, le=1)
    """The middle share of each side that it sees. DINOv2's own preprocessing has 0.875, which clustered worse."""

    def fit(self, x: Rows, labels: np.ndarray | None) -> State:
        """Find the value of white."""
        as_image(x.shape[1:])  # which has advice for channels that come first
        if not is_grey_or_rgb(x.shape[1:]) or x.min() < 0 or x.max() > 255:
            raise InputError(f"'{self.name}' reads grey or RGB images, with values from 0 to 1 or from 0 to 255.")
        return {"white": np.array(255.0 if x.max() > 1 else 1.0), **hub.locate(self.model, PHOTO_FILES)}

    def apply(self, x: Rows, state: State) -> np.ndarray:
        """Return the features."""
        images = x.reshape(-1, *as_image(x.shape[1:])) / state["white"]
        return photos.embed_images(images, hub.folder_of(self.model, state, PHOTO_FILES), self.size, self.crop)


class SentenceEmbedding(_Backbone):
    """Describe each row's text by a sentence transformer's embedding, scaled to length 1."""

    name = "sentence_embedding"
    reads = frozenset({"table"})

    model: str = hub.ENGLISH
    """A BERT on the Hugging Face hub, or a folder with its files. 'auto' takes an English or a multilingual MiniLM."""
    columns: list[str] = []
    """The columns to join into one text. The default is all that hold text."""
    tokens: int = Field(default=256, ge=8, le=512)
    """The length of a passage."""
    passages: int = Field(default=1, ge=1, le=1_000)
    """A longer text is read in up to this many passages, spread over all of it. With 1, it is cut off."""

    def fit(self, x: Rows, labels: np.ndarray | None) -> State:
        """Choose the columns and the model."""
        state = self._columns(x)
        return state | self._model(x, state)

    def apply(self, x: Rows, state: State) -> np.ndarray:
        """Return the embeddings."""
        folder = hub.folder_of(self._model_name(state), state, TEXT_FILES)
        pooling = str(state.get("pooling", "mean"))
        return sentences.embed_texts(self._texts(x, state), folder, self.tokens, self.passages, pooling)

    def oddness(self, x: Rows, state: State) -> np.ndarray:
        """A text without a letter or a digit is empty."""
        return np.array([0 if any(map(str.isalnum, text)) else np.inf for text in self._texts(x, state)])

    def describe(self, state: State) -> dict[str, str]:
        """Say which columns are read."""
        read, unread = f"text: {self._summary(state)}", "ignored: this recipe reads only text. To use it: --kind table"
        return {name: read if name in state["columns"] else unread for name in state["all"].tolist()}

    def _summary(self, state: State) -> str:
        return f"embedded by {self._model_name(state)}"

    def _columns(self, x: Rows) -> State:
        from deepcluster_core.toolkit.tables import treatment_of

        names = list(x.columns) if form_of(x) == "table" else []
        found = names if len(names) == 1 else [name for name in names if treatment_of(x[name]).treatment == "text"]
        if not (self.columns or found):
            raise InputError(f"'{self.name}' found no column of text. Name one: --set 'preprocess.0.columns=[NAME]'")
        return {"columns": np.array(self.columns or found), "all": np.array(names, str)}

    def _texts(self, x: Rows, state: State) -> list[str]:
        from deepcluster_core.toolkit import tables

        names = state["columns"].tolist()
        tables.require_columns(x, names)
        columns = [tables.texts(x[name]) for name in names]
        return ["\n".join(cells) for cells in zip(*columns, strict=True)]

    def _model(self, x: Rows, state: State) -> State:
        if self.model == "auto":
            state = state | {"english": np.array(sentences.are_english(self._texts(x, state)))}
        name = self._model_name(state)
        state = state | hub.locate(name, TEXT_FILES)
        return state | {"pooling": np.array(sentences.pooling_of(hub.folder_of(name, state, TEXT_FILES)))}

    def _model_name(self, state: State) -> str:
        """A saved run cannot name a model of its own choice to fetch: only its options do."""
        if self.model != "auto":
            return self.model
        return hub.ENGLISH if state["english"] else hub.MULTILINGUAL

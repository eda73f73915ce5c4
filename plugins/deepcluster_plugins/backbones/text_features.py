"""Text by its meaning and its words together."""

import logging

import numpy as np
from pydantic import Field

from deepcluster_core import InputError, Rows, State, sample
from deepcluster_core.toolkit import principal_axes, unit_length

from .hub import Unreachable
from .transforms import SentenceEmbedding

log = logging.getLogger("deepcluster")

FITTED_TEXTS = 50_000


class TextFeatures(SentenceEmbedding):
    """A sentence transformer's embedding, and beside it the text's TF-IDF, which keeps names and jargon apart.

    If the model cannot be fetched, it warns and goes on with the words alone.
    """

    name = "text_features"

    model: str = "auto"
    """A BERT on the Hugging Face hub, or a folder with its files. 'auto' takes an English or a multilingual MiniLM."""
    tokens: int = Field(default=128, ge=8, le=512)
    """The length of a passage."""
    passages: int = Field(default=4, ge=1, le=1_000)
    """A longer text is embedded from this many passages, spread over all of it. Its words all count."""
    word_weight: float = Field(default=0.55, gt=0)
    """The length of the vector of words. That of the embedding is 1."""
    word_size: int = Field(default=128, ge=1, le=1_000)
    """The numbers to which TF-IDF is reduced."""

    def fit(self, x: Rows, labels: np.ndarray | None) -> State:
        """Choose the columns and the model, and learn the words of the distinct texts."""
        state = self._columns(x)
        try:
            state = self._model(x, state)
        except Unreachable as error:
            if self.model != "auto":
                raise
            log.warning(f"{error} This run goes on with the words alone, which is less accurate on short texts.")
        state |= self._fit_words(self._texts(sample(x, FITTED_TEXTS, np.random.default_rng(0)), state))
        if "pooling" not in state and "words" not in state:
            raise InputError("The texts have no word in common, so without a model there is nothing to learn from.")
        return state

    def apply(self, x: Rows, state: State) -> np.ndarray:
        """Return the two, side by side."""
        from deepcluster_core.toolkit.tables import weigh_words

        blocks = []
        if "pooling" in state:
            blocks.append(super().apply(x, state))
        if "words" in state:
            weighed = weigh_words(self._texts(x, state), str(state["words"]).split(" "), state["rarity"])
            blocks.append(self.word_weight * unit_length(weighed @ state["axes"]))
        return np.hstack(blocks)

    def _summary(self, state: State) -> str:
        parts = [super()._summary(state)] if "pooling" in state else []
        if "words" in state:
            parts.append(f"TF-IDF of {len(state['rarity']):,} words")
        return ", and ".join(parts)

    def _fit_words(self, texts: list[str]) -> State:
        from deepcluster_core.toolkit.tables import fit_words, weigh_words

        distinct = list(dict.fromkeys(texts))
        words, rarity = fit_words(distinct)
        if not words:
            return {}
        axes = principal_axes(weigh_words(distinct, words, rarity), self.word_size, centred=False)
        return {"words": np.array(" ".join(words)), "rarity": rarity, "axes": axes}

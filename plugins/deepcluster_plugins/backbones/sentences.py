"""From texts to embeddings. Short texts are packed side by side into lines, so that no time goes to padding."""

import functools
import json
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from deepcluster_core import InputError, load_keras
from deepcluster_core.toolkit import unit_length

from .hub import ENGLISH, POOLING, REVISIONS, TOKENIZER, download, read_model

TOKENS_PER_CALL = 1_024
SHORTEST_LINE = 64
PEEKED_TEXTS, PEEKED_LETTERS = 500, 1_000
FOREIGN_WORDS, FOREIGN_TEXTS = 0.05, 0.1  # a text's share of words with other letters, and the share of such texts
PIECES_PER_WORD = 1.5  # English has 1.0 to 1.3, and other languages in Latin letters 1.7 and more
LETTERS_PER_TOKEN = 50  # more than any text has, so cutting by letters first loses nothing


def are_english(texts: Sequence[str]) -> bool:
    """Tell by the letters, and by how finely an English tokenizer has to cut the words."""
    some = texts[:: len(texts) // PEEKED_TEXTS + 1]
    words = [re.findall(r"[^\W\d_]+", text[:PEEKED_LETTERS]) for text in dict.fromkeys(some)]
    has_foreign_letters = [sum(not word.isascii() for word in own) > FOREIGN_WORDS * len(own) for own in words]
    if np.mean(has_foreign_letters) > FOREIGN_TEXTS:
        return False
    tokenizer = tokenizer_of(download(ENGLISH, REVISIONS[ENGLISH], (TOKENIZER,)))
    every = [word for own in words for word in own]
    pieces = len(tokenizer.encode(" ".join(every), padding=None, truncation=None).ids) - 2
    return pieces <= PIECES_PER_WORD * len(every)


def pooling_of(folder: Path) -> str:
    """Return how the model was trained to make one vector of a text: "mean", or "first" for its first token."""
    if not (folder / POOLING).is_file():
        return "mean"
    modes = json.loads((folder / POOLING).read_bytes())
    chosen = {key.removeprefix("pooling_mode_") for key, value in modes.items() if value is True and "mode_" in key}
    match sorted(chosen) or [modes.get("pooling_mode", "mean")]:
        case ["mean_tokens" | "mean"]:
            return "mean"
        case ["cls_token" | "cls"]:
            return "first"
        case others:
            raise InputError(f"The model in {folder} pools by {others}. Only the mean or the first token is supported.")


@functools.cache
def tokenizer_of(folder: Path) -> Any:
    """Return the model's own tokenizer."""
    from tokenizers import Tokenizer

    return Tokenizer.from_file(str(folder / TOKENIZER)).compile()


def embed_texts(texts: Sequence[str], folder: Path, tokens: int, passages: int, pooling: str) -> np.ndarray:
    """Return a vector of length 1 for each text: the mean over its passages, weighted by their lengths."""
    distinct, copy_of = np.unique(np.array(texts, dtype=object), return_inverse=True)
    each = [_passages(text, tokenizer_of(folder), tokens, passages) for text in distinct]
    every = [passage for own in each for passage in own]
    vectors = _Model.of(folder).embed(every, pooling)
    weighted = unit_length(vectors) * np.array([len(passage) for passage in every], np.float32)[:, None]
    firsts = np.cumsum([0, *map(len, each)])[:-1]
    return unit_length(np.add.reduceat(weighted, firsts))[copy_of]


def _passages(text: str, tokenizer: Any, tokens: int, most: int) -> list[list[int]]:
    """Cut a text into passages. Of a longer one, take `most`, evenly spread from its beginning to its end."""
    if most == 1:
        text = text[: LETTERS_PER_TOKEN * tokens]
    first, *body, last = tokenizer.encode(text, padding=None, truncation=None).ids
    room = tokens - 2
    count = min(most, max(1, math.ceil(len(body) / room)))
    length = min(room, math.ceil(len(body) / count))
    starts = np.linspace(0, len(body) - length, count).round().astype(int)
    return [[first, *body[start : start + length], last] for start in starts]


class _Model:
    """A BERT, whose tables of embeddings stay in NumPy: they are most of its size, and need no device."""

    def __init__(self, folder: Path) -> None:
        config, arrays = read_model(folder, "bert")
        self.words = arrays.pop("embeddings.word_embeddings.weight")
        self.places = arrays.pop("embeddings.position_embeddings.weight")
        self.places = self.places + arrays.pop("embeddings.token_type_embeddings.weight")[0]
        load_keras()
        from .transformer import Bert

        used = {name: array for name, array in arrays.items() if name.startswith(("encoder", "embeddings.LayerNorm"))}
        self.network = Bert(config, used)

    @staticmethod
    @functools.lru_cache(maxsize=1)
    def of(folder: Path) -> _Model:
        return _Model(folder)

    def embed(self, passages: Sequence[list[int]], pooling: str) -> np.ndarray:
        """Attention costs the square of a line's length, so each passage goes into the shortest line that holds it."""
        lengths = np.array([len(passage) for passage in passages])
        if lengths.max() > len(self.places):
            raise InputError(f"This model reads at most {len(self.places)} tokens. Lower the option 'tokens'.")
        line_lengths = np.maximum(SHORTEST_LINE, 2 ** np.ceil(np.log2(lengths)))
        vectors = np.empty((len(passages), self.words.shape[1]), np.float32)
        for length in np.unique(line_lengths).astype(int):
            lines = _packed(np.flatnonzero(line_lengths == length), lengths, length)
            per_call = max(1, TOKENS_PER_CALL // length)
            for start in range(0, len(lines), per_call):
                tokens, owners = self._inputs(lines[start : start + per_call], passages, (per_call, length))
                outputs = self.network.predict_on_batch((tokens, owners))
                for passage in np.unique(owners[owners >= 0]):
                    own = outputs[owners == passage]
                    vectors[passage] = own[0] if pooling == "first" else own.mean(axis=0)
        return vectors

    def _inputs(
        self, lines: list[list[int]], passages: Sequence[list[int]], shape: tuple[int, int]
    ) -> tuple[np.ndarray, np.ndarray]:
        ids, places, owners = np.zeros(shape, int), np.zeros(shape, int), np.full(shape, -1, np.int32)
        for row, line in enumerate(lines):
            end = 0
            for passage in line:
                start, end = end, end + len(passages[passage])
                ids[row, start:end] = passages[passage]
                places[row, start:end] = np.arange(end - start)
                owners[row, start:end] = passage
        return (self.words[ids] + self.places[places]).astype(np.float32), owners


def _packed(chosen: np.ndarray, lengths: np.ndarray, room: int) -> list[list[int]]:
    """Fill each line with the longest passages that still fit."""
    by_length: dict[int, list[int]] = {}
    for passage in chosen:
        by_length.setdefault(lengths[passage], []).append(passage)
    lines: list[list[int]] = []
    left = 0
    while by_length:
        length = max((length for length in by_length if length <= left), default=None)
        if length is None:
            lines.append([])
            left = room
            continue
        lines[-1].append(by_length[length].pop())
        left -= length
        if not by_length[length]:
            del by_length[length]
    return lines

"""Text as weighted counts of words."""

import functools
import itertools
import re
import unicodedata
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

# Scripts without spaces: Thai and Lao, Myanmar, Khmer, Japanese and Chinese.
UNSPACED = "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ece\u1000-\u103f\u1780-\u17d3\u3041-\u30fa\u30fc\u3400-\u9fff"
JOINERS = "\u200c\u200d"
MAX_WORDS = 30_000
RARE_BELOW = 200  # texts; among fewer, even a word that occurs once is kept


def words_of(text: str) -> list[str]:
    """Return a text's words, in lower case. In a script without spaces, each letter and each pair stands for one."""
    letters, word = _patterns()
    text = unicodedata.normalize("NFKC", text).lower()
    found = word.findall(text)
    for run in re.findall(f"[{UNSPACED}]+", text):
        singles = letters.findall(run)
        found += [*singles, *map("".join, itertools.pairwise(singles))]
    return found


def count_words(text: str) -> int:
    """Count a text's words, or its letters in a script without spaces."""
    letters, word = _patterns()
    return len(word.findall(text)) + len(letters.findall(text))


def fit_words(texts: Collection[str]) -> tuple[list[str], np.ndarray]:
    """Return the words that are worth counting, and their inverse document frequencies. There may be none."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    least = 1 if len(texts) < RARE_BELOW else 2
    counter = TfidfVectorizer(
        tokenizer=words_of, token_pattern=None, stop_words="english", min_df=least, max_features=MAX_WORDS
    )
    try:
        counter.fit(texts)
    except ValueError:  # scikit-learn's way to say that no word is left
        return [], np.zeros(0)
    return counter.get_feature_names_out().tolist(), counter.idf_


def weigh_words(texts: Collection[str], words: Sequence[str], rarity: np.ndarray, pattern: str | None = None) -> Any:
    """Return sublinear TF-IDF: a sparse row of length 1 for each text. `pattern` replaces the usual words."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    tokenizer = None if pattern else words_of
    counter = TfidfVectorizer(tokenizer=tokenizer, token_pattern=pattern, vocabulary=words, sublinear_tf=True)
    counter.idf_ = rarity
    return counter.transform(texts)


@functools.cache
def _patterns() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Return those of an unspaced letter and of a word. Vowel signs are marks, which `\\w` leaves out."""
    marks = "".join(chr(code) for code in range(0x300, 0xFE00) if unicodedata.category(chr(code)).startswith("M"))
    letter = f"[{UNSPACED}][{marks}]*"
    word = rf"[^\W\d_{UNSPACED}](?:[^\W_{UNSPACED}]|[{marks}{JOINERS}])+"
    return re.compile(letter), re.compile(word)

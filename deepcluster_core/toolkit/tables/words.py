"""Text as weighted counts of words."""

import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Japanese and Chinese, where each character has to stand for a word
WORD = rf"[{UNSPACED}]|[^\W\d_{UNSPACED}][^\W_{UNSPACED}]+"
MAX_WORDS = 30_000
RARE_BELOW = 200  # texts; among fewer, even a word that occurs once is kept


def count_words(text: str) -> int:
    """Count a text's words."""
    return len(re.findall(WORD, text))


def fit_words(texts: Collection[str]) -> tuple[list[str], np.ndarray]:
    """Return the words that are worth counting, and their inverse document frequencies. There may be none."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    least = 1 if len(texts) < RARE_BELOW else 2
    counter = TfidfVectorizer(token_pattern=WORD, stop_words="english", min_df=least, max_features=MAX_WORDS)
    try:
        counter.fit(texts)
    except ValueError:  # scikit-learn's way to say that no word is left
        return [], np.zeros(0)
    return counter.get_feature_names_out().tolist(), counter.idf_


def weigh_words(texts: Collection[str], words: Sequence[str], rarity: np.ndarray) -> Any:
    """Return sublinear TF-IDF: a sparse row of length 1 for each text."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    counter = TfidfVectorizer(token_pattern=WORD, vocabulary=words, sublinear_tf=True)
    counter.idf_ = rarity
    return counter.transform(texts)

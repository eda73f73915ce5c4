"""The words and the pairs of words that a cluster's texts use most beyond the others."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from deepcluster_core.toolkit import indicator, tables

PEEKED_TEXTS, PEEKED_LETTERS = 200, 2_000
TOGETHER = 0.5  # the share of a word's uses that have to be in one pair
FILLERS = {"did", "does", "don", "doesn", "didn", "isn", "wasn", "hasn", "haven", "ve", "ll", "im", "just", "said"}
STEM = 5  # letters


class Phrases:
    """Texts, each with its cluster."""

    def __init__(self, texts: Sequence[str], assigned: np.ndarray, clusters: int) -> None:
        self.texts, self.assigned = texts, assigned
        self.words, rarity = tables.fit_words(texts) if texts else ([], np.zeros(0))
        if self.words:
            self.sums = (indicator(assigned, clusters).T @ tables.weigh_words(texts, self.words, rarity)).tocsr()
            self.totals = self.sums.sum(axis=0)

    def of(self, group: int, count: int) -> list[str]:
        """Return up to `count` phrases, of which none repeats a word of another."""
        members = np.flatnonzero(self.assigned == group)
        if not (self.words and len(members)):
            return []
        own = self.sums[[group]].toarray()[0]
        lead = own / len(members) - (self.totals - own) / max(1, len(self.texts) - len(members))
        leading = [self.words[word] for word in np.argsort(-lead)[: 6 * count] if lead[word] > 0]
        leading = [word for word in leading if len(word) > 1 and word not in FILLERS] or leading

        some = members[:: len(members) // PEEKED_TEXTS + 1]
        runs = [re.findall(r"\w+|[^\w\s]", self.texts[row][:PEEKED_LETTERS].lower()) for row in some]
        uses, pairs = Counter(itertools.chain(*runs)), Counter(pair for run in runs for pair in itertools.pairwise(run))
        partners = [pair for pair, times in pairs.most_common() if times > 1 and set(pair) <= set(leading)]

        phrases: list[str] = []
        stems: set[str] = set()
        for word in leading:
            is_usual = (pair for pair in partners if word in pair and pairs[pair] >= TOGETHER * uses[word])
            phrase = next((pair for pair in is_usual if stems.isdisjoint(map(_stem, pair))), (word,))
            if stems.isdisjoint(map(_stem, phrase)):
                phrases.append(" ".join(phrase))
                stems.update(map(_stem, phrase))
        return phrases[:count]


def _stem(word: str) -> str:
    return word.removesuffix("s")[:STEM]

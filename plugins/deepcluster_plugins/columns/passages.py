"""Columns of text: TF-IDF, reduced."""

import numpy as np
import pandas as pd

from deepcluster_core import State, sample
from deepcluster_core.toolkit import principal_axes, tables, unit_length

from .plan import Plan

FITTED_TEXTS = 50_000
CJK = "\u3040-\u30ff\u3400-\u9fff"
FIRST_RELEASE_WORD = rf"[{CJK}]|[^\W\d_{CJK}][^\W_{CJK}]+"  # the vocabularies of its saved runs are cut so


def fit(plan: Plan, column: pd.Series, size: int, place: int) -> State:
    """Learn the words. Their arrays are saved under the column's `place`."""
    texts = tables.texts(sample(column, FITTED_TEXTS, np.random.default_rng(0)))
    vocabulary, rarity = tables.fit_words(texts)
    if not vocabulary:
        plan.treatment, plan.description = "ignore", "ignored: text with no word in common"
        return {}
    axes = principal_axes(tables.weigh_words(texts, vocabulary, rarity), size, centred=False)
    plan.learned = {"words": vocabulary, "whole_words": True}
    plan.describe(f"TF-IDF of {len(vocabulary):,} words, reduced to {axes.shape[1]} numbers")
    return {f"rarity{place}": rarity, f"axes{place}": axes}


def apply(plan: Plan, column: pd.Series, state: State, place: int) -> np.ndarray:
    """Return a vector of length 1 for each text."""
    pattern = None if plan.learned.get("whole_words") else FIRST_RELEASE_WORD
    weighed = tables.weigh_words(tables.texts(column), plan.learned["words"], state[f"rarity{place}"], pattern)
    return unit_length(weighed @ state[f"axes{place}"])

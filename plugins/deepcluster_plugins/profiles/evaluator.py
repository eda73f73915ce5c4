"""Choosing the clusters and the rows to describe."""

import math
from collections.abc import Iterator

import numpy as np

from deepcluster_core import Evaluator, Outcome, Rows, Section, form_of, kind_of_rows, sample
from deepcluster_core.toolkit import is_grey_or_rgb

MAX_CARDS = 40
PROFILED_ROWS = 20_000
PROFILED_VALUES = 20_000_000


class Profiles(Evaluator):
    """For each cluster: its most distinctive columns, words or genes, its curves, or contact sheets of its images."""

    name = "profiles"
    standard_for = "report"

    def sections(self, outcome: Outcome) -> Iterator[Section]:
        """Yield a card for each of the largest clusters."""
        from . import curves, markers, pictures, traits

        dataset, sizes = outcome.dataset, outcome.result.sizes
        assert dataset is not None
        largest = np.argsort(-sizes, kind="stable")[:MAX_CARDS]
        ranked = {int(group): _typical_first(outcome, group) for group in sorted(largest) if sizes[group]}
        title = f"What sets each {'cluster' if outcome.split is None else 'predicted class'} apart"
        if dataset.kind == "series":
            cards = [curves.card(dataset.x, group, typical) for group, (typical, _) in ranked.items()]
            yield Section(title, curves.EXPLANATION, cards=cards)
            return
        if markers.suit(dataset):
            yield Section(title, markers.EXPLANATION, cards=markers.cards(dataset, outcome.assigned, ranked))
            return
        pixels = outcome.x if form_of(dataset.x) == "table" else dataset.x
        if _are_pictures(pixels, dataset.kind):
            cards = [pictures.card(pixels, group, typical, unsure) for group, (typical, unsure) in ranked.items()]
            yield Section(title, pictures.EXPLANATION, cards=cards)
            return
        shown = _rows_to_profile(dataset.x, [typical[:3] for typical, _ in ranked.values()])
        places = np.flatnonzero(shown)
        quoted = {group: places.searchsorted(typical[:2]) for group, (typical, _) in ranked.items()}
        cards = traits.cards(dataset, shown, outcome.assigned[shown], quoted, outcome.preprocessing)
        yield Section(title, traits.EXPLANATION, cards=cards)


def _are_pictures(x: Rows, kind: str | None) -> bool:
    if form_of(x) != "array" or not is_grey_or_rgb(x.shape[1:]):
        return False
    return (kind or kind_of_rows(x)) in {"images", "photos"}


def _rows_to_profile(x: Rows, needed: list[np.ndarray]) -> np.ndarray:
    """Choose a sample, and the `needed` rows too: a small cluster may be missing from a sample."""
    count = min(PROFILED_ROWS, max(100, PROFILED_VALUES // math.prod(x.shape[1:])))
    shown = np.random.default_rng(0).permutation(x.shape[0]) < count
    shown[np.concatenate(needed)] = True
    return shown


def _typical_first(outcome: Outcome, group: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a group's rows from the nearest to its middle, and from the least sure; of a large one, a sample."""
    rows = np.flatnonzero(outcome.assigned == group)
    rows = sample(rows, min(PROFILED_ROWS, PROFILED_VALUES // outcome.codes.shape[1]), np.random.default_rng(0))
    distances = np.square(outcome.codes[rows] - outcome.codes[rows].mean(axis=0)).sum(axis=1)
    return rows[np.argsort(distances)], rows[np.lexsort((-distances, outcome.probabilities[rows, group]))]

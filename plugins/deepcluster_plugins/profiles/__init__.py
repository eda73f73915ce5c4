"""What sets each cluster apart, in the data's own terms."""

from collections.abc import Iterator

import numpy as np

from deepcluster_core import Evaluator, Outcome, Section, Spec, dense, form_of, hookimpl, kind_of_rows, sample

MAX_CARDS = 40
PROFILED_ROWS = 20_000
PROFILED_VALUES = 20_000_000


class Profiles(Evaluator):
    """For each cluster: its most distinctive columns or words, or contact sheets of typical and borderline images."""

    name = "profiles"
    standard_for = "report"

    def sections(self, outcome: Outcome) -> Iterator[Section]:
        """Yield a card for each of the largest clusters."""
        from deepcluster_plugins.drawing import image_shape
        from deepcluster_plugins.profiles import columns, pictures

        assert outcome.dataset is not None
        raw, sizes = outcome.dataset.x, np.bincount(outcome.assigned)
        groups = sorted(int(group) for group in np.argsort(-sizes, kind="stable")[:MAX_CARDS] if sizes[group])
        title = f"What sets each {'cluster' if outcome.split is None else 'predicted class'} apart"
        ranked = {group: _typical_first(outcome, group) for group in groups}
        pixels = outcome.x if form_of(raw) == "table" else raw
        if (
            form_of(pixels) == "array"
            and kind_of_rows(pixels) in {"images", "photos"}
            and image_shape(pixels.shape[1:])
        ):
            cards = [pictures.card(pixels, group, *ranked[group]) for group in groups]
            yield Section(title, pictures.EXPLANATION, cards=cards)
            return
        count = min(PROFILED_ROWS, max(100, PROFILED_VALUES // int(np.prod(raw.shape[1:]))))
        shown = np.random.default_rng(0).permutation(raw.shape[0]) < count
        for group in groups:  # a small cluster may be missing from a sample
            shown[ranked[group][0][:3]] = True
        places = np.flatnonzero(shown)
        typical = {group: places.searchsorted(ranked[group][0][:2]) for group in groups}
        some = raw[shown] if form_of(raw) == "table" else dense(raw[shown])
        cards = columns.cards(some, outcome.assigned[shown], typical, outcome.preprocessing.steps)
        yield Section(title, columns.EXPLANATION, cards=cards)


def _typical_first(outcome: Outcome, group: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a group's rows from the nearest to its middle, and from the least sure; of a large one, a sample."""
    rows = np.flatnonzero(outcome.assigned == group)
    rows = sample(rows, min(PROFILED_ROWS, PROFILED_VALUES // outcome.codes.shape[1]), np.random.default_rng(0))
    distances = np.square(outcome.codes[rows] - outcome.codes[rows].mean(axis=0)).sum(axis=1)
    return rows[np.argsort(distances)], rows[np.lexsort((-distances, outcome.probabilities[rows, group]))]


@hookimpl
def deepcluster_components() -> list[type[Spec]]:
    return [Profiles]

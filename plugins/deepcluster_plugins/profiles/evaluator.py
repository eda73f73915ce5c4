"""The report's cards, and its table of clusters by columns."""

from collections.abc import Iterator

import numpy as np

from deepcluster_core import Evaluator, Outcome, Section
from deepcluster_core.toolkit import pictures_of, ranked_members

MAX_CARDS = 30


class Profiles(Evaluator):
    """For each cluster: its most distinctive columns, words or genes, its curves, or contact sheets of its images."""

    name = "profiles"
    standard_for = "report"

    def sections(self, outcome: Outcome) -> Iterator[Section]:
        """Yield a card for each of the largest clusters, and a table of them all."""
        from . import curves, markers, pictures, traits

        dataset, sizes = outcome.dataset, outcome.result.sizes
        assert dataset is not None
        largest = np.argsort(-sizes, kind="stable")[:MAX_CARDS]
        ranked = {int(group): ranked_members(outcome, group) for group in sorted(largest) if sizes[group]}
        pixels = pictures_of(outcome)

        if dataset.kind == "series":
            text, cards = curves.EXPLANATION, [curves.card(dataset.x, group, ranked[group][0]) for group in ranked]
        elif markers.suit(dataset):
            text, cards = markers.EXPLANATION, markers.cards(dataset, outcome.assigned, ranked)
        elif pixels is not None:
            text, cards = pictures.EXPLANATION, [pictures.card(pixels, group, *ranked[group]) for group in ranked]
        else:
            text, cards = "", []

        columns = traits.Columns(outcome, with_features=not cards)
        if not cards:
            text, cards = columns.explanation(), [columns.card(group, ranked[group][0][:2]) for group in ranked]
        if np.count_nonzero(sizes) > MAX_CARDS:
            text += f" These are the largest {MAX_CARDS}."
        unit = "cluster" if outcome.split is None else "predicted class"
        yield Section(f"What sets each {unit} apart", text, cards=cards, about="clusters")
        yield columns.section()

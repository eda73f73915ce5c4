"""A name and a sentence for each cluster."""

from collections import Counter
from collections.abc import Sequence

from deepcluster_core import Namer, Outcome

LONGEST = 70  # letters


class Naming(Namer):
    """Name each cluster after its topic phrases, its most distinctive columns, its marker genes, or its look."""

    name = "naming"
    standard_for = "clustering"

    def names(self, outcome: Outcome) -> Sequence[tuple[str, str]]:
        """Clusters whose first choices of a name are alike go on to fuller ones."""
        from .wording import wordings

        each = wordings(outcome)
        choices = [[_shortened(name) for name in wording.names] or [""] for wording in each]
        names = [own[0] for own in choices]
        for place in range(1, max(map(len, choices))):
            uses = Counter(map(_whatever_the_order, names))
            names = [
                own[place] if uses[_whatever_the_order(name)] > 1 and place < len(own) else name
                for name, own in zip(names, choices, strict=True)
            ]
        return [(name, wording.description) for name, wording in zip(names, each, strict=True)]


def _shortened(name: str) -> str:
    name = " ".join("".join(letter if letter.isprintable() else " " for letter in name).split())
    return name if len(name) <= LONGEST else name[: LONGEST - 1] + "…"


def _whatever_the_order(name: str) -> frozenset[str]:
    return frozenset(name.casefold().split(", "))

"""The voting ensemble of Weingessel, Dimitriadou and Hornik."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from deepcluster_core import Combiner, Headline, Outcome, State, sample
from deepcluster_core.toolkit import best_match

TIE_BREAK = 1e-7  # the weight of a repeat's probabilities beside its vote
MAX_PASSES = 20
MATCHED_ROWS = 200_000


class Ensemble(Combiner):
    """Match the repeats' clusters to each other, and let them vote. A row's confidence is the share that agree.

    It joins every recipe with repeats. A tie goes to the cluster of the higher probability.
    """

    name = "ensemble"
    standard_for = "repeats"
    headlines = (Headline("agreement", "agreement of repeats", percent=True, compares=False),)

    def fit(self, repeats: Sequence[Outcome]) -> State:
        """Find each repeat's permutation. A classifier's classes already match."""
        count = repeats[0].probabilities.shape[1]
        if repeats[0].split is not None:
            return {"orders": np.tile(np.arange(count), (len(repeats), 1))}
        return {"orders": align([_some(repeat.assigned) for repeat in repeats], count)}

    def combine(self, probabilities: Sequence[np.ndarray], state: State) -> np.ndarray:
        """Return each cluster's share of the votes."""
        votes = np.zeros(probabilities[0].shape)
        for own, order in zip(probabilities, state["orders"], strict=True):
            votes += (np.eye(len(order))[own.argmax(axis=1)] + TIE_BREAK * own)[:, order]
        return votes / votes.sum(axis=1, keepdims=True)

    def scores(self, outcome: Outcome) -> dict[str, Any]:
        """Return how well the repeats agree, which needs no labels."""
        if len(outcome.repeats) < 2:
            return {}
        from sklearn.metrics import adjusted_rand_score

        pairs = itertools.combinations([_some(own).argmax(axis=1) for own in outcome.repeats], 2)
        return {
            "agreement": float(outcome.result.confidence.mean()),
            "ari_between_repeats": float(np.mean([adjusted_rand_score(*pair) for pair in pairs])),
        }


def _some(rows: np.ndarray) -> np.ndarray:
    """Of many rows, return a sample that is the same for every repeat."""
    return sample(rows, MATCHED_ROWS, np.random.default_rng(0))


def align(partitions: Sequence[np.ndarray], count: int) -> np.ndarray:
    """Return `orders`, where `orders[b, k]` is the cluster of partition b that votes for the joint cluster k.

    Each partition is matched to the votes of those before it, and then to all the others' until none changes.
    The joint clusters keep the numbers of the first partition.
    """
    rows = np.arange(len(partitions[0]))
    votes, orders = np.zeros((len(rows), count)), np.zeros((len(partitions), count), int)
    for again in range(MAX_PASSES):
        before = orders.copy()
        for index, groups in enumerate(partitions):
            if again:
                votes[rows, orders[index].argsort()[groups]] -= 1
            overlap = np.array([np.bincount(groups, column, minlength=count) for column in votes.T])
            orders[index] = best_match(overlap)[1]
            votes[rows, orders[index].argsort()[groups]] += 1
        if np.array_equal(before, orders):
            break
    return orders[:, orders[0].argsort()]

"""How surely each row, and each cluster, would be found again by other methods."""

import logging
from collections.abc import Sequence

import numpy as np

from deepcluster_core import Calibrator, Outcome, Section, State, count_distinct, sample
from deepcluster_core.toolkit import (
    best_match,
    by_kmeans,
    indicator,
    means_of,
    nearest,
    panel_of,
    renumber,
    squared_distances,
)

log = logging.getLogger("deepcluster")

ROWS_PER_CLUSTER, FEWEST_ROWS, MOST_ROWS = 20, 800, 2_500
NEIGHBOURS = 10
WORSE, SLACK = 3, 0.01  # a clustering that parts more neighbours than this, beside the result, has plainly failed
ROUND = 0.85  # the share of the rows that have to lie nearest to their own cluster's mean
ANCHORS = 12  # for a cluster that is not round
POWERS = np.geomspace(0.25, 16, 30)
USUAL_SQUARE = 20  # a row's squared distance to its own Gaussian, which has about this many dimensions
VERDICTS = ((0.85, "stable"), (0.65, "fairly stable"), (0.0, "doubtful"))
MOST_PRINTED = 20
EXPLANATION = "The rows were grouped again in many other ways. Stability is how often a cluster's rows stayed together."


class Stability(Calibrator):
    """Make the confidence say how often other methods put a row in the same cluster, and give each cluster a stability.

    A row's probabilities fall with a power of its distance to each cluster, measured plainly and by the model.
    The powers are fitted so that the mean confidence is the mean agreement.
    """

    name = "stability"

    def fit(self, outcome: Outcome, rng: np.random.Generator) -> tuple[State, Section]:
        """Compare the result with a panel of clusterings, on a sample that has rows of every cluster."""
        sizes = outcome.result.sizes
        rows = _sample(outcome.assigned, rng)
        codes, assigned = outcome.codes[rows].astype(np.float64), outcome.assigned[rows]
        agreement = _agreement(codes, renumber(assigned), rng)
        stability = np.bincount(assigned, agreement, len(sizes)) / np.bincount(assigned, minlength=len(sizes)).clip(1)

        state = _anchors(codes, assigned, len(sizes), rng)
        both = _closeness(codes, state), _likeliness(outcome.probabilities[rows])
        state["powers"] = np.array([_power(logits, assigned, agreement.mean()) for logits in both])
        return state, _section(stability, sizes, outcome.result.names)

    def calibrate(self, codes: np.ndarray, probabilities: np.ndarray, state: State) -> np.ndarray:
        """Return the mean of the two. Together they tell right from wrong rows better than either does."""
        assigned = probabilities.argmax(axis=1)
        by_distance = _probabilities(_closeness(codes.astype(np.float64), state) * state["powers"][0], assigned)
        by_model = _probabilities(_likeliness(probabilities) * state["powers"][1], assigned)
        return (by_distance + by_model) / 2


def _sample(assigned: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    present, firsts = np.unique(assigned, return_index=True)
    count = np.clip(ROWS_PER_CLUSTER * len(present), FEWEST_ROWS, MOST_ROWS)
    return np.union1d(sample(np.arange(len(assigned)), int(count), rng), firsts)


def _agreement(codes: np.ndarray, groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return for each row the share of the clusterings that agree. Its neighbours together count as one."""
    clusters = groups.max() + 1
    if clusters < 2 or count_distinct(codes, clusters + 1) <= clusters:
        return np.ones(len(codes))
    _, near = nearest(codes, int(np.clip(np.median(np.bincount(groups)) // 2, 1, NEIGHBOURS)), rng)

    def cut(own: np.ndarray) -> float:
        return float(np.mean(own[near] != own[:, None]))

    votes = [np.mean(groups[near] == groups[:, None], axis=1)]
    for other in panel_of(codes, clusters, rng).values():
        if cut(other) <= WORSE * cut(groups) + SLACK:
            theirs, ours = best_match((indicator(other, clusters).T @ indicator(groups)).toarray())
            votes.append(ours[theirs.argsort()][other] == groups)
    return np.mean(votes, axis=0)


def _anchors(codes: np.ndarray, assigned: np.ndarray, clusters: int, rng: np.random.Generator) -> State:
    """Stand for each cluster by its mean, or by several points if the clusters are far from round."""
    centre, present, groups = codes.mean(axis=0), np.unique(assigned), renumber(assigned)
    means = means_of(codes - centre, groups)
    if np.mean(squared_distances(codes - centre, means).argmin(axis=1) == groups) >= ROUND or clusters > ANCHORS:
        return {"centre": centre, "anchors": means[:, None], "present": np.isin(np.arange(clusters), present)}
    anchors = []
    for cluster in present:
        own = codes[assigned == cluster] - centre
        pieces = by_kmeans(own, count_distinct(own, min(ANCHORS, len(own) // 20 + 1)), 1, rng)
        anchors.append(np.resize(means_of(own, pieces), (ANCHORS, codes.shape[1])))
    return {"centre": centre, "anchors": np.array(anchors), "present": np.isin(np.arange(clusters), present)}


def _closeness(codes: np.ndarray, state: State) -> np.ndarray:
    """Return minus the logarithm of each row's squared distance to each cluster."""
    anchors = state["anchors"]
    squares = squared_distances(codes - state["centre"], anchors.reshape(-1, anchors.shape[2]))
    squares = squares.reshape(len(codes), len(anchors), -1).min(axis=2)
    closeness = np.full((len(codes), len(state["present"])), -1e9)
    closeness[:, state["present"]] = -np.log(squares.clip(1e-9 * np.square(anchors).mean() + 1e-30))
    return closeness


def _likeliness(probabilities: np.ndarray) -> np.ndarray:
    """Return the same for the distances that the model's probabilities imply."""
    logs = np.log(probabilities.astype(np.float64).clip(1e-37))
    return -np.log(USUAL_SQUARE - 2 * (logs - logs.max(axis=1, keepdims=True)))


def _power(logits: np.ndarray, assigned: np.ndarray, wanted: float) -> float:
    confidences = np.array([_probabilities(logits * power, assigned).max(axis=1).mean() for power in POWERS])
    return float(POWERS[np.abs(confidences - wanted).argmin()])


def _probabilities(logits: np.ndarray, assigned: np.ndarray) -> np.ndarray:
    """A row that lies nearer to another cluster than to its own is on the border, and its own still leads."""
    logits[np.arange(len(logits)), assigned] = logits.max(axis=1) + 0.01
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def _section(stability: np.ndarray, sizes: np.ndarray, names: Sequence[str]) -> Section:
    table: list[tuple[object, ...]] = [("cluster", "rows", "stability", "verdict")]
    for cluster in np.flatnonzero(sizes):
        verdict = next(word for least, word in VERDICTS if round(float(stability[cluster]), 2) >= least)
        table.append((int(cluster), f"{sizes[cluster]:,}", f"{stability[cluster]:.0%}", verdict))
    rest = f"\nmetrics.json has the other {len(table) - 1 - MOST_PRINTED}." if len(table) > MOST_PRINTED + 1 else ""
    log.info(Section("", table=table[: MOST_PRINTED + 1]).table_as_text() + rest)
    if names:
        table[1:] = [
            (f"{line[0]} {names[int(cluster)]}", *line[1:])
            for line, cluster in zip(table[1:], np.flatnonzero(sizes), strict=True)
        ]
    return Section("How stable each cluster is", EXPLANATION, table, metrics={"stability": stability.round(3).tolist()})

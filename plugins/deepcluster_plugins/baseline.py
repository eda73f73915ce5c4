"""How good a clustering is without labels, and whether plain k-means would have done."""

from collections.abc import Iterator

import numpy as np

from deepcluster_core import Evaluator, Outcome, Section
from deepcluster_core.toolkit import matched_scores, nearest

FITTED_VALUES = 5_000_000
JUDGED_ROWS = 2_000
NEIGHBOURS = 10
EXPLANATION = (
    "Both are measured on the preprocessed rows. The silhouette runs from -1 to 1 and rewards round, separate "
    "clusters, which is what k-means makes. Neighbour agreement is the share of a row's ten nearest rows that are in "
    "its cluster, and rewards clusters of any shape."
)


class Baseline(Evaluator):
    """The silhouette and the neighbour agreement of the result, beside those of k-means on the same features."""

    name = "baseline"
    standard_for = "report"

    def sections(self, outcome: Outcome) -> Iterator[Section]:
        """Yield the comparison, on samples of the rows. A classifier has none."""
        if outcome.split is not None:
            return
        x, rng = outcome.x.reshape(len(outcome.x), -1), np.random.default_rng(0)
        order = rng.permutation(len(x))
        by_kmeans = _kmeans(x, order, outcome.probabilities.shape[1])
        judged = order[:JUDGED_ROWS]
        _, near = nearest(x[judged], NEIGHBOURS, rng)

        quality = _quality(x[judged], near, outcome.assigned[judged])
        ours = quality | _label_scores(outcome, outcome.assigned)
        theirs = _quality(x[judged], near, by_kmeans[judged]) | _label_scores(outcome, by_kmeans)
        table: list[list[object]] = [
            ["", *(name.replace("_", " ") for name in ours)],
            ["this run", *ours.values()],
            ["k-means", *theirs.values()],
        ]
        metrics = {"quality": quality, "baselines": {"kmeans": theirs}}
        yield Section("Beside plain k-means", EXPLANATION, table, metrics=metrics, about="method")


def _kmeans(x: np.ndarray, order: np.ndarray, clusters: int) -> np.ndarray:
    """Fit on the first rows in this order, and assign them all."""
    from sklearn.cluster import KMeans

    count = np.clip(FITTED_VALUES // x.shape[1], max(JUDGED_ROWS, clusters), 20_000)
    return KMeans(clusters, n_init=4, random_state=0).fit(x[order[:count]]).predict(x)


def _quality(x: np.ndarray, near: np.ndarray, assigned: np.ndarray) -> dict[str, float | None]:
    from sklearn.metrics import silhouette_score

    is_defined = 1 < len(set(assigned)) < len(x)
    return {
        "silhouette": float(silhouette_score(x, assigned)) if is_defined else None,
        "neighbour_agreement": float(np.mean(assigned[near] == assigned[:, None])),
    }


def _label_scores(outcome: Outcome, assigned: np.ndarray) -> dict[str, float | None]:
    if outcome.labels is None:
        return {}
    scores = matched_scores(outcome.labels, assigned, outcome.probabilities.shape[1])
    return {name: scores[name] for name in ("accuracy", "nmi", "ari")}

"""How good a clustering is without labels, and whether plain k-means would have done."""

from collections.abc import Iterator

import numpy as np

from deepcluster_core import Evaluator, Outcome, Section, Spec, hookimpl
from deepcluster_plugins.hungarian import matched_scores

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
        from sklearn.cluster import KMeans
        from sklearn.metrics import silhouette_score

        from deepcluster_plugins.neighbours.search import nearest

        x, clusters = outcome.x.reshape(len(outcome.x), -1), outcome.probabilities.shape[1]
        order = (rng := np.random.default_rng(0)).permutation(len(x))
        fitted = x[order[: np.clip(FITTED_VALUES // x.shape[1], max(JUDGED_ROWS, clusters), 20_000)]]
        kmeans = KMeans(clusters, n_init=4, random_state=0).fit(fitted).predict(x)
        judged = order[:JUDGED_ROWS]
        near = judged[nearest(x[judged], NEIGHBOURS, rng)[1]]

        def measures(assigned: np.ndarray) -> dict[str, float | None]:
            defined = 1 < len(set(assigned[judged])) < len(judged)
            scores = matched_scores(outcome.labels, assigned, clusters) if outcome.labels else {}
            return {
                "silhouette": float(silhouette_score(x[judged], assigned[judged])) if defined else None,
                "neighbour_agreement": float(np.mean(assigned[near] == assigned[judged, None])),
            } | {name: scores[name] for name in ("accuracy", "nmi", "ari") if scores}

        ours, theirs = measures(outcome.assigned), measures(kmeans)
        table: list[list[object]] = [
            ["", *(name.replace("_", " ") for name in ours)],
            ["this run", *ours.values()],
            ["k-means", *theirs.values()],
        ]
        metrics = {"quality": {name: ours[name] for name in list(ours)[:2]}, "baselines": {"kmeans": theirs}}
        yield Section("Beside plain k-means", EXPLANATION, table, metrics=metrics)


@hookimpl
def deepcluster_components() -> list[type[Spec]]:
    return [Baseline]

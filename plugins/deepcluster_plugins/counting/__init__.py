"""Choosing the number of clusters."""

import logging

import numpy as np
from pydantic import Field

from deepcluster_core import Counter, Section, Spec, count_distinct, hookimpl, sample
from deepcluster_plugins.projection import Pca

log = logging.getLogger("deepcluster")

JUDGED_ROWS, JUDGED_COLUMNS, ROWS_PER_CLUSTER = 2_000, 20, 5
TOLL = 0.01  # of silhouette, for each cluster: where the curve is flat, fewer clusters say as much
SHARP = 0.15  # how far the gap has to fall from its peak to the largest number tried
WEAK_BELOW = 0.1
EXPLANATION = (
    "K-means ran on a sample of the rows, and on a Gaussian of the same spread, which has no clusters. The lead is the "
    "first silhouette less the second. The gap is the logarithm of how much tighter the real clusters are. A sharp "
    "peak of the gap decides; without one, the lead does, less 0.01 for each cluster. A lead below 0.1 is weak."
)


class SilhouetteGap(Counter):
    """Choose the number at which k-means separates the rows best, beyond what it does for rows without clusters."""

    name = "silhouette_gap"
    standard_for = "auto"

    most: int = Field(default=20, ge=2, le=200)
    """The largest number to try."""

    def count(self, x: np.ndarray, rng: np.random.Generator) -> tuple[int, Section]:
        """Try every number from 2."""
        pca, x = Pca(components=JUDGED_COLUMNS), sample(x, JUDGED_ROWS, rng).astype(np.float64)
        x = pca.apply(x, pca.fit(x, None))
        spreads = np.linalg.svd(x - x.mean(axis=0), compute_uv=False) / np.sqrt(len(x))
        counts = np.arange(2, max(2, min(self.most, len(x) // ROWS_PER_CLUSTER, count_distinct(x, self.most))) + 1)
        real, plain = (_curves(rows, counts, rng) for rows in (x, rng.normal(size=(len(x), len(spreads))) * spreads))
        lead, gap = real[0] - plain[0], plain[1] - real[1]
        best = int(np.argmax(gap if gap.max() - gap[-1] > SHARP else lead - TOLL * counts))

        weak, chosen = bool(lead[best] < WEAK_BELOW), int(counts[best])
        rows = list(zip(counts.tolist(), *(np.round(one, 3).tolist() for one in (real[0], lead, gap)), strict=True))
        table = [
            ("clusters", "silhouette", "lead", "gap", ""),
            *((*row, "chosen" * (row[0] == chosen)) for row in rows),
        ]
        log.info("\n".join("  ".join(f"{cell:>10}" for cell in row) for row in table))
        verdict = f"The number of clusters is {chosen}"
        verdict += ", but the evidence is weak: the rows may have no clusters at all." if weak else "."
        log.log(logging.WARNING if weak else logging.INFO, verdict)
        evidence = [dict(zip(table[0], row, strict=False)) for row in rows]
        metrics = {"count": {"chosen": chosen, "weak": weak, "evidence": evidence}}
        return chosen, Section("The number of clusters", f"{verdict} {EXPLANATION}", table, metrics=metrics)


def _curves(x: np.ndarray, counts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return, for each count, the silhouette and the logarithm of the share of the variance that is left."""
    from sklearn.metrics import pairwise_distances, silhouette_score

    from deepcluster_plugins.starts.graph import means_of
    from deepcluster_plugins.starts.partitions import by_kmeans

    distances, curves = pairwise_distances(x), []
    for groups in (by_kmeans(x, count, 6, rng) for count in counts):
        silhouette = silhouette_score(distances, groups, metric="precomputed") if 0 < groups.max() < len(x) - 1 else 0
        left = np.square(x - means_of(x, groups)[groups]).mean() / (x.var(axis=0).mean() or 1)
        curves.append((silhouette, np.log(left + 1e-6)))
    return np.transpose(curves)


@hookimpl
def deepcluster_components() -> list[type[Spec]]:
    return [SilhouetteGap]

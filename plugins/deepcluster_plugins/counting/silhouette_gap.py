"""A counter for up to a few dozen round clusters."""

import logging

import numpy as np
from pydantic import Field

from deepcluster_core import Counter, Section, count_distinct, sample
from deepcluster_core.toolkit import by_kmeans, means_of
from deepcluster_plugins.projection import Pca

log = logging.getLogger("deepcluster")

JUDGED_ROWS, JUDGED_COLUMNS, ROWS_PER_CLUSTER = 2_000, 20, 5
TOLL = 0.01  # of silhouette, for each cluster: where the curve is flat, fewer clusters say as much
SHARP = 0.15  # how far the gap has to fall from its peak to the largest number tried
WEAK_BELOW = 0.1
EXPLANATION = (
    "Each number was tried by k-means, on a sample of the rows and on random rows that have no clusters. The lead is "
    "how much better the real clusters are separated, by the silhouette. The gap is how much tighter they are. "
    "If the gap has a sharp peak, that decides. Otherwise the lead decides, less 0.01 for each cluster. "
    "A lead below 0.1 is weak evidence."
)


class SilhouetteGap(Counter):
    """Choose the number at which k-means separates the rows best, beyond what it does for rows without clusters."""

    name = "silhouette_gap"

    most: int = Field(default=20, ge=2, le=200)
    """The largest number to try."""

    def count(self, x: np.ndarray, rng: np.random.Generator) -> tuple[int, Section]:
        """Try every number from 2."""
        x = sample(x, JUDGED_ROWS, rng).astype(np.float64)
        pca = Pca(components=JUDGED_COLUMNS)
        x = pca.apply(x, pca.fit(x, None))
        most = min(self.most, len(x) // ROWS_PER_CLUSTER, count_distinct(x, self.most))
        counts = np.arange(2, max(2, most) + 1)

        spreads = np.linalg.svd(x - x.mean(axis=0), compute_uv=False) / np.sqrt(len(x))
        noise = rng.normal(size=(len(x), len(spreads))) * spreads
        silhouette, looseness = _curves(x, counts, rng)
        noise_silhouette, noise_looseness = _curves(noise, counts, rng)
        lead = silhouette - noise_silhouette
        gap = noise_looseness - looseness

        has_a_sharp_peak = gap.max() - gap[-1] > SHARP
        best = int(np.argmax(gap if has_a_sharp_peak else lead - TOLL * counts))
        chosen = int(counts[best])
        weak = bool(lead[best] < WEAK_BELOW)
        columns = {"clusters": counts, "silhouette": silhouette, "lead": lead, "gap": gap}
        return chosen, _evidence(columns, chosen, "the peak of the gap" if has_a_sharp_peak else "the lead", weak)


def _evidence(columns: dict[str, np.ndarray], chosen: int, reason: str, weak: bool) -> Section:
    """Print the evidence, and return it for the report."""
    rows = list(zip(*(np.round(column, 3).tolist() for column in columns.values()), strict=True))
    table = [(*columns, "")] + [(*row, "chosen" if row[0] == chosen else "") for row in rows]
    log.info(Section("", table=table).table_as_text())
    if weak:
        verdict = f"The number of clusters is {chosen}, but the evidence is weak: the rows may have no clusters at all."
        log.warning(verdict)
    else:
        verdict = f"The number of clusters is {chosen}, by {reason}."
        log.info(verdict)
    evidence = [dict(zip(columns, row, strict=True)) for row in rows]
    metrics = {"count": {"chosen": chosen, "weak": weak, "evidence": evidence}}
    return Section("The number of clusters", f"{verdict} {EXPLANATION}", table, metrics=metrics, about="method")


def _curves(x: np.ndarray, counts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return, for each count, the silhouette and the logarithm of the share of the variance that is left."""
    from sklearn.metrics import pairwise_distances, silhouette_score

    distances, curves = pairwise_distances(x), []
    for groups in (by_kmeans(x, count, 6, rng) for count in counts):
        is_defined = 0 < groups.max() < len(x) - 1
        silhouette = silhouette_score(distances, groups, metric="precomputed") if is_defined else 0
        left = np.square(x - means_of(x, groups)[groups]).mean() / (x.var(axis=0).mean() or 1)
        curves.append((silhouette, np.log(left + 1e-6)))
    return np.transpose(curves)

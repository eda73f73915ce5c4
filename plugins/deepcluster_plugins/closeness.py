"""Which clusters lie close together."""

from collections.abc import Iterator

import numpy as np

from deepcluster_core import Evaluator, Outcome, Section, sample
from deepcluster_core.toolkit import renumber, separations

ROWS_PER_CLUSTER, MOST_PAIRS = 300, 12
VERDICTS = ((2.5, "well apart"), (1.6, "neighbours"), (0.0, "blend into each other"))
EXPLANATION = "These are the most alike, the closest first. Two that blend into each other may be worth merging."


class Closeness(Evaluator):
    """The pairs of clusters with the smallest gap for their spread."""

    name = "closeness"
    standard_for = "report"

    def sections(self, outcome: Outcome) -> Iterator[Section]:
        """Yield the closest pairs, among those of each cluster and its nearest. A classifier has none."""
        present, rng = np.flatnonzero(outcome.result.sizes), np.random.default_rng(0)
        if outcome.split is not None or len(present) < 2:
            return
        rows = np.concatenate(
            [sample(np.flatnonzero(outcome.assigned == one), ROWS_PER_CLUSTER, rng) for one in present]
        )
        gaps = separations(outcome.codes[rows].astype(np.float64), renumber(outcome.assigned[rows]))
        nearest = np.argsort(gaps + np.diag(np.full(len(gaps), np.nan)), axis=1)[:, 0]
        pairs = sorted(
            {(min(pair), max(pair)) for pair in enumerate(nearest.tolist())}, key=lambda pair: (gaps[pair], pair)
        )

        table = [("cluster", "and cluster", "how close")]
        for pair in pairs[:MOST_PAIRS]:
            first, second = (f"{present[one]} {outcome.result.names[present[one]]}" for one in pair)
            table.append((first, second, next(word for least, word in VERDICTS if gaps[pair] >= least)))
        listed = [{"clusters": present[list(pair)].tolist(), "gap": round(min(gaps[pair], 99.0), 2)} for pair in pairs]
        yield Section("Which clusters are close", EXPLANATION, table, metrics={"close": listed})

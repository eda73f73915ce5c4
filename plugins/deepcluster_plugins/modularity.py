"""Choosing among candidates without labels."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import Field

from deepcluster_core import Chooser, Graph, Outcome, Section
from deepcluster_core.toolkit import Ties, link_matrix, links_between
from deepcluster_plugins.neighbours import Nearest

JUDGED_ROWS = 5_000
EXPLANATION = (
    "Each row was linked to its nearest rows, in the features of every candidate. A candidate scores the share of "
    "those links that stay inside its clusters, less a part of the share that would stay by chance. No label was used."
)


class Modularity(Chooser):
    """Keep the candidate whose clusters hold the most neighbours together, beyond what their sizes would by chance.

    All are scored on one graph, which has the links of every candidate's preprocessed rows.
    """

    name = "modularity"
    standard_for = "candidates"

    graph: Graph = Nearest(count=15, metric="auto")
    """Gives the neighbours, in a sample of the rows."""
    resolution: float = Field(default=0.5, gt=0)
    """The factor on the share by chance. A higher one favours more clusters."""

    def choose(self, candidates: Mapping[str, Outcome], rng: np.random.Generator) -> tuple[str, Section]:
        """Return the one of the highest modularity. In a tie it is the first."""
        rows = len(next(iter(candidates.values())).x)
        judged = np.sort(rng.permutation(rows)[:JUDGED_ROWS])
        links = link_matrix(np.hstack([self._neighbours(outcome, judged, rng) for outcome in candidates.values()]))
        links = links + links.T
        scores = {name: self.score(links, outcome.assigned[judged]) for name, outcome in candidates.items()}
        best = max(scores, key=lambda name: scores[name])

        table: list[tuple[object, ...]] = [("candidate", "clusters", "modularity", "")]
        for name, outcome in candidates.items():
            table.append((name, len(outcome.result.sizes), scores[name], "chosen" if name == best else ""))
        return best, Section("The candidates", EXPLANATION, table, metrics={"modularity": scores}, about="method")

    def score(self, links: Any, groups: np.ndarray) -> float:
        """Return the modularity of a partition, given symmetric links."""
        ties = Ties.of(links_between(links.astype(float), groups))
        total = ties.volume.sum()
        return float(np.sum(ties.inner / total - self.resolution * np.square(ties.volume / total)))

    def _neighbours(self, outcome: Outcome, judged: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self.graph.neighbours(outcome.x[judged], lambda: outcome.codes[judged], rng)

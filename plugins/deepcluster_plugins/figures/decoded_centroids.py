"""What each cluster's centre decodes to."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from pydantic import Field

from deepcluster_core import Evaluator, Need, Outcome, sample
from deepcluster_core.toolkit import cluster_order, indicator, sheet_figure, squared_distances, unit_length

MAX_COLUMNS = 50
SAMPLED_CODES = 20_000


class DecodedCentroids(Evaluator):
    """Figure 1 of the DAC paper: each centroid decoded, then points ever further from it in random directions."""

    name = "decoded_centroids"

    rows: int = Field(default=8, ge=1, le=50)
    """The first is the centroids."""
    reach: float = Field(default=1.5, gt=0, le=100)
    """The last row's distance, in units of the cluster's own radius."""

    def needs(self) -> list[Need]:
        """Centres, and a decoder for them."""
        return [Need("decoder"), Need("prior", "centres", "decodes the centres of the prior")]

    def figures(self, outcome: Outcome) -> Iterator[tuple[str, Any]]:
        """Yield the sheet. With labels, its columns are in the order of their classes."""
        from keras import ops

        centres = ops.convert_to_numpy(outcome.model.prior.centres())
        owners, firsts = np.unique(outcome.of_component or range(len(centres)), return_index=True)
        centres, sizes = centres[firsts], outcome.result.sizes
        if outcome.split is None and len(owners) < len(sizes):  # clusters that were split off have no component
            centres = indicator(outcome.assigned, len(sizes)).T @ outcome.codes / sizes.clip(1)[:, None]
        order = cluster_order(outcome) if outcome.split is None else list(range(len(centres)))
        order = order[:MAX_COLUMNS]
        rng = np.random.default_rng(0)
        codes = sample(outcome.codes, SAMPLED_CODES, rng)
        closest = squared_distances(codes, centres).argmin(axis=1)
        columns = [self._outwards(centres[cluster], codes[closest == cluster], rng) for cluster in order]
        points = np.stack(columns, axis=1).reshape(-1, centres.shape[1]).astype(np.float32)
        decoded = outcome.preprocessing.restore(ops.convert_to_numpy(outcome.model.decoder(points)))
        grid = decoded.reshape(self.rows, len(order), *decoded.shape[1:])
        low, high = np.percentile(grid[0], [2, 99.5])
        grid = (grid - low) / ((high - low) or 1)
        names = [str(cluster) for cluster in order]
        yield self.name, sheet_figure(grid, "Decoded centroids, by cluster", names, "← further from the centroid")

    def _outwards(self, centre: np.ndarray, members: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A random blend of the members' offsets points where the cluster really extends."""
        offsets = members - centre
        directions = unit_length(rng.normal(size=(self.rows, len(offsets))) @ offsets)
        radius = np.sqrt(np.square(offsets).sum() / max(1, len(offsets)))
        return centre + directions * np.linspace(0, self.reach * radius, self.rows)[:, None]

"""What the encoder's first units respond to."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from pydantic import Field

from deepcluster_core import Evaluator, Need, Outcome
from deepcluster_core.toolkit import sheet_figure


class Filters(Evaluator):
    """The weights of the encoder's first units, each drawn in the shape of a row."""

    name = "filters"

    side: int = Field(default=10, ge=1, le=30)
    """The sheet has up to side x side units."""

    def needs(self) -> list[Need]:
        """A dense first layer."""
        return [Need("encoder", "dense_layers", "draws the first dense layer of the encoder")]

    def figures(self, outcome: Outcome) -> Iterator[tuple[str, Any]]:
        """Yield the sheet. Grey is a weight of 0, and each unit has its own scale."""

        kernel = outcome.model.encoder.dense_layers[0].kernel.numpy()
        across = min(self.side, kernel.shape[1])
        down = min(self.side, kernel.shape[1] // across)
        weights = kernel.T[: down * across].reshape(-1, *outcome.x.shape[1:])
        # Restoring puts selected features back in their places; the difference and the ratio undo its scaling.
        zero, one = (outcome.preprocessing.restore(np.full_like(weights[:1], value)) for value in (0, 1))
        placed = (outcome.preprocessing.restore(weights) - zero) / np.where(one == zero, 1, one - zero)
        peaks = np.abs(placed).max(axis=tuple(range(1, placed.ndim)), keepdims=True).clip(1e-12)
        grid = (0.5 + placed / peaks / 2).reshape(down, across, *placed.shape[1:])
        yield self.name, sheet_figure(grid, "First-layer filters")

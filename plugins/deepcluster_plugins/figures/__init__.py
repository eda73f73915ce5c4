"""Pictures of what a model has learned."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from pydantic import Field

from deepcluster_core import Evaluator, Need, Outcome, Spec, colour, hookimpl, sample
from deepcluster_plugins.hungarian import cluster_order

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

        from deepcluster_plugins.drawing import sheet

        centres = ops.convert_to_numpy(outcome.model.prior.centres())
        order = (cluster_order(outcome) if outcome.split is None else list(range(len(centres))))[:MAX_COLUMNS]
        rng, columns = np.random.default_rng(0), []
        codes = sample(outcome.codes, SAMPLED_CODES, rng)
        nearest = np.argmin(np.square(centres).sum(axis=1) - 2 * codes @ centres.T, axis=1)
        for cluster in order:
            # A random blend of the members' offsets points where the cluster really extends.
            offsets = codes[nearest == cluster] - centres[cluster]
            directions = rng.normal(size=(self.rows, len(offsets))) @ offsets
            radius = np.sqrt(np.square(offsets).sum() / max(1, len(offsets)))
            lengths = np.linspace(0, self.reach * radius, self.rows) / np.linalg.norm(directions, axis=1).clip(1e-12)
            columns.append(centres[cluster] + directions * lengths[:, None])
        points = np.stack(columns, axis=1).reshape(-1, centres.shape[1]).astype(np.float32)
        decoded = outcome.preprocessing.restore(ops.convert_to_numpy(outcome.model.decoder(points)))
        grid = decoded.reshape(self.rows, len(order), *decoded.shape[1:])
        low, high = np.percentile(grid[0], [2, 99.5])
        yield (
            self.name,
            sheet(
                (grid - low) / ((high - low) or 1),
                "Decoded centroids, by cluster",
                [str(c) for c in order],
                "← further from the centroid",
            ),
        )


class CodeSpace(Evaluator):
    """A t-SNE map of a sample of the codes, coloured by their assignment."""

    name = "code_space"
    standard_for = "report"

    rows: int = Field(default=1_000, ge=10, le=20_000)
    """The size of the sample."""

    def figures(self, outcome: Outcome) -> Iterator[tuple[str, Any]]:
        """Yield the map. Codes of two dimensions or one are drawn as they are."""
        from sklearn.manifold import TSNE

        from deepcluster_plugins.drawing import blank, literal

        shown = np.random.default_rng(0).permutation(len(outcome.codes))[: self.rows]
        points, assigned = outcome.codes[shown], outcome.assigned[shown]
        figure, axes = blank(7, 5)
        axes.set(title="The codes", xticks=[], yticks=[], frame_on=False)
        if points.shape[1] > 2:
            points = TSNE(perplexity=min(20, (len(points) - 1) / 3), max_iter=400, random_state=0).fit_transform(points)
            axes.set_title("A map of the codes (t-SNE): near points are alike")
        size, colours = np.clip(12_000 / len(points), 6, 36), [colour(group) for group in assigned]
        axes.scatter(points[:, 0], points[:, -1], s=size, c=colours, alpha=0.8, linewidths=0)
        for group in np.unique(assigned)[:MAX_COLUMNS]:
            name = outcome.labels.names[group] if outcome.labels and outcome.split is not None else str(group)
            middle = np.median(points[assigned == group], axis=0)
            axes.text(
                middle[0],
                middle[-1],
                literal(name),
                ha="center",
                weight="bold",
                bbox={"color": "w", "alpha": 0.8, "boxstyle": "round"},
            )
        yield self.name, figure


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
        from deepcluster_plugins.drawing import sheet

        kernel = outcome.model.encoder.dense_layers[0].kernel.numpy()
        across = min(self.side, kernel.shape[1])
        down = min(self.side, kernel.shape[1] // across)
        weights = kernel.T[: down * across].reshape(-1, *outcome.x.shape[1:])
        # Restoring puts selected features back in their places; the difference and the ratio undo its scaling.
        zero, one = (outcome.preprocessing.restore(np.full_like(weights[:1], value)) for value in (0, 1))
        placed = (outcome.preprocessing.restore(weights) - zero) / np.where(one == zero, 1, one - zero)
        peaks = np.abs(placed).max(axis=tuple(range(1, placed.ndim)), keepdims=True).clip(1e-12)
        yield (
            self.name,
            sheet((0.5 + placed / peaks / 2).reshape(down, across, *placed.shape[1:]), "First-layer filters"),
        )


@hookimpl
def deepcluster_components() -> list[type[Spec]]:
    return [DecodedCentroids, CodeSpace, Filters]

"""A map of the embeddings."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from pydantic import Field

from deepcluster_core import Evaluator, Outcome, colour
from deepcluster_core.toolkit import blank_figure, plain_label

MAX_NAMED = 50
LABEL_BOX = {"color": "w", "alpha": 0.8, "boxstyle": "round"}


class CodeSpace(Evaluator):
    """A t-SNE map of a sample of the codes, coloured by their assignment."""

    name = "code_space"
    standard_for = "report"
    leading_figure = name

    rows: int = Field(default=700, ge=10, le=20_000)
    """The size of the sample."""

    def figures(self, outcome: Outcome) -> Iterator[tuple[str, Any]]:
        """Yield the map. Codes of two dimensions or one are drawn as they are."""
        from sklearn.manifold import TSNE

        shown = np.random.default_rng(0).permutation(len(outcome.codes))[: self.rows]
        points, assigned = outcome.codes[shown], outcome.assigned[shown]
        figure, axes = blank_figure(7, 5)
        axes.set(title="The embeddings", xticks=[], yticks=[], frame_on=False)
        if points.shape[1] > 2:
            perplexity = min(20, (len(points) - 1) / 3)
            points = TSNE(perplexity=perplexity, max_iter=350, angle=0.8, random_state=0).fit_transform(points)
            axes.set_title("A map of the embeddings (t-SNE): near points are alike")
        size, colours = np.clip(12_000 / len(points), 6, 36), [colour(group) for group in assigned]
        axes.scatter(points[:, 0], points[:, -1], s=size, c=colours, alpha=0.8, linewidths=0)
        for group in np.unique(assigned)[:MAX_NAMED]:
            name = str(group) if outcome.split is None else outcome.result.names[group]
            middle = np.median(points[assigned == group], axis=0)
            axes.text(middle[0], middle[-1], plain_label(name), ha="center", weight="bold", bbox=LABEL_BOX)
        yield self.name, figure

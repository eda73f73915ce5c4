"""A map of the embeddings."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
from pydantic import Field

from deepcluster_core import Evaluator, Outcome, Section, colour
from deepcluster_core.toolkit import blank_figure, plain_label

MAX_NAMED, MAX_MAPPED, FEWEST_POINTS = 50, 200, 4
LABEL_BOX = {"color": "w", "alpha": 0.8, "boxstyle": "round"}


class CodeSpace(Evaluator):
    """A t-SNE map of a sample of the codes, coloured by their assignment."""

    name = "code_space"
    standard_for = "report"
    leading_figure = name

    rows: int = Field(default=700, ge=10, le=20_000)
    """The size of the sample."""

    def figures(self, outcome: Outcome) -> Iterator[tuple[str, Any]]:
        """Yield the map as a picture."""
        shown, points = self._map(outcome)
        assigned = outcome.assigned[shown]
        figure, axes = blank_figure(7, 5)
        axes.set(title="A map of the embeddings: near points are alike", xticks=[], yticks=[], frame_on=False)

        size, colours = np.clip(12_000 / len(points), 6, 36), [colour(group) for group in assigned]
        axes.scatter(points[:, 0], points[:, 1], s=size, c=colours, alpha=0.8, linewidths=0)
        for group in np.unique(assigned)[:MAX_NAMED]:
            name = str(group) if outcome.split is None else outcome.result.names[group]
            middle = np.median(points[assigned == group], axis=0)
            axes.text(middle[0], middle[1], plain_label(name), ha="center", weight="bold", bbox=LABEL_BOX)
        yield self.name, figure

    def sections(self, outcome: Outcome) -> Iterator[Section]:
        """Yield the same points, for the report's own map."""
        shown, points = self._map(outcome)
        yield Section("", places={row: (x, y) for row, (x, y) in zip(shown.tolist(), points.tolist(), strict=True)})

    def _map(self, outcome: Outcome) -> tuple[np.ndarray, np.ndarray]:
        """Return a sample with a few rows of every cluster, and their points."""
        order = np.random.default_rng(0).permutation(len(outcome.codes))
        groups = outcome.assigned[order]
        firsts = [order[groups == group][:FEWEST_POINTS] for group in np.unique(groups)[:MAX_MAPPED]]
        shown = np.union1d(order[: self.rows], np.concatenate(firsts))
        return shown, _points(outcome.codes[shown].astype(np.float32).tobytes(), len(shown))


@functools.lru_cache(maxsize=1)  # the figure and the section need the same
def _points(content: bytes, rows: int) -> np.ndarray:
    """Codes of two dimensions or one are drawn as they are."""
    from sklearn.manifold import TSNE

    codes = np.frombuffer(content, np.float32).reshape(rows, -1)
    if codes.shape[1] <= 2:
        return codes[:, [0, -1]]
    return TSNE(perplexity=min(20, (rows - 1) / 3), max_iter=350, angle=0.8, random_state=0).fit_transform(codes)

"""Dividing some of a trained model's components anew: for a split, another number of clusters, or hints."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from deepcluster_core.data.rows import Rows, chunks
from deepcluster_core.data.spilling import collected
from deepcluster_core.interfaces.model import Context, Model
from deepcluster_core.interfaces.parts import Part
from deepcluster_core.model.clusters import without_ties
from deepcluster_core.model.network import Network, Weights


@dataclass
class Division:
    """A prior that shares out the rows of some components. Its own components come after those that remain."""

    prior: Part
    components: Sequence[int]
    count: int
    size: int
    """Of what the prior reads."""
    row_weight: float = 0.0
    """Unless it is 0, the prior reads the preprocessed rows times this, beside their codes."""
    weights: Weights = field(default_factory=dict)

    def fit(self, x: np.ndarray, codes: np.ndarray, side: Mapping[str, Rows], rng: np.random.Generator) -> Self:
        """Fit the prior on the rows that it is to divide."""
        network = self._built(rng)
        with_side = {"side": side} if self.prior.side_columns() else {}
        network.model.prior.fit(self._inputs(x, codes), None, **with_side)
        self.weights = network.get_weights()
        return self

    def apply(self, x: np.ndarray, codes: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        """The likeliest new component is as likely as the likeliest that it replaces, so no other row moves."""
        probabilities = without_ties(probabilities)
        shares = self.network.probabilities(self._inputs(x, codes)).astype(probabilities.dtype)
        new = probabilities[:, self.components].max(axis=1, keepdims=True) * (shares / shares.max(axis=1)[:, None])
        divided = np.hstack([np.delete(probabilities, self.components, axis=1), new])
        return divided / divided.sum(axis=1, keepdims=True)

    @cached_property
    def network(self) -> Network:
        """The fitted prior."""
        network = self._built(np.random.default_rng(0))
        network.set_weights(self.weights)
        return network

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "network"}

    def _built(self, rng: np.random.Generator) -> Network:
        model = Model(kinds={"prior": "prior"})
        context = Context(model, (self.size,), self.size, self.count, self.count, rng, uses_keras=False)
        model.parts["prior"] = self.prior.build(context)
        return Network(context, "prior")

    def _inputs(self, x: np.ndarray, codes: np.ndarray) -> np.ndarray:
        if not self.row_weight:
            return codes
        return collected((np.hstack([codes[rows], self.row_weight * x[rows]]) for rows in chunks(x)), len(x))

"""A stage under the eye of its judge."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from deepcluster_core.interfaces.judge import Judge

if TYPE_CHECKING:
    from deepcluster_core.training.inference import Network

Facts = dict[str, Any]


class Trial:
    """Create one before the stage begins: it keeps the codes that the stage starts from."""

    def __init__(self, judge: Judge, network: "Network", x: np.ndarray, rng: np.random.Generator) -> None:
        self.judge, self.network, self.x, self.codes = judge, network, x, network.encode(x)
        self.costs = judge.costs(x, self.codes, network.context.outputs, rng)

    def best_of(self, starts: int, fit: Callable[[], Facts]) -> Facts:
        """Fit several times, and keep the weights of the lowest cost."""
        tried = []
        for _ in range(starts):
            fit()
            tried.append(self._cost(self._assigned(self.codes)))
            if tried[-1] == min(tried):
                best = self.network.get_weights()
        self.network.set_weights(best)
        return {"costs": tried}

    def undoing_a_collapse(self, train: Callable[[], Facts]) -> Facts:
        """Train, and put the weights back if the judge finds a collapse, or only one cluster is left."""
        weights, before = self.network.get_weights(), self._cost(first := self._assigned(self.codes))
        facts = train()
        after = self._cost(assigned := self._assigned(self.network.encode(self.x)))
        if undone := bool(self.judge.collapsed(before, after) or np.ptp(assigned) == 0 < np.ptp(first)):
            self.network.set_weights(weights)
        return facts | {"costs": [before, after], "undone": undone}

    def _assigned(self, codes: np.ndarray) -> np.ndarray:
        return self.network.probabilities(codes).argmax(axis=1)

    def _cost(self, assigned: np.ndarray) -> float:
        return float(self.costs(assigned))

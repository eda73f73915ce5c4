"""A stage that has a judge: choosing among its starts, and undoing its updates if they do harm."""

from collections.abc import Callable

import numpy as np

from deepcluster_core.interfaces.judge import Judge
from deepcluster_core.model.network import Network
from deepcluster_core.training.progress import Facts


class Trial:
    """Create one before the stage begins: it keeps the codes that the stage starts from."""

    def __init__(self, judge: Judge, network: Network, x: np.ndarray, rng: np.random.Generator) -> None:
        self.judge, self.network, self.x = judge, network, x
        self.codes = network.encode(x)
        self.cost = judge.costs(x, self.codes, network.context.outputs, rng)

    def best_of(self, starts: int, fit: Callable[[], None]) -> Facts:
        """Fit several times, and keep the weights of the lowest cost."""
        costs = []
        for _ in range(starts):
            fit()
            costs.append(float(self.cost(self.network.result(self.codes).cluster)))
            if costs[-1] == min(costs):
                best = self.network.get_weights()
        self.network.set_weights(best)
        return {"costs": costs}

    def undoing_a_collapse(self, train: Callable[[], Facts]) -> Facts:
        """Train, and put the weights back if the judge finds a collapse, or only one cluster is left."""
        weights = self.network.get_weights()
        before = self.network.result(self.codes).cluster
        facts = train()
        after = self.network.result(self.network.encode(self.x)).cluster
        costs = [float(self.cost(before)), float(self.cost(after))]
        became_one = np.ptp(after) == 0 and np.ptp(before) > 0
        undone = bool(self.judge.collapsed(*costs) or became_one)
        if undone:
            self.network.set_weights(weights)
        return facts | {"costs": costs, "undone": undone}

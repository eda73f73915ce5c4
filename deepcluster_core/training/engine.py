"""The two things that a stage does to a model: fit a part, and apply updates."""

from collections.abc import Callable
from dataclasses import dataclass

from deepcluster_core.interfaces.parts import Part
from deepcluster_core.interfaces.stage import Stage
from deepcluster_core.model.network import Network
from deepcluster_core.training.examples import Examples
from deepcluster_core.training.progress import Facts, Position
from deepcluster_core.training.snapshots import Offer, Snapshot


@dataclass(frozen=True)
class Engine:
    """Works on one model."""

    network: Network
    training: Examples
    validation: Examples | None
    seed: int
    report: Callable[[Position], None]

    def fit_part(self, name: str, spec: Part) -> None:
        """Fit a part on the codes of the clean training rows."""
        rows = self.training.for_fitting(spec.supervised)
        layer, codes = self.network.model[name], self.network.encode(rows.x)
        if spec.side_columns():
            layer.fit(codes, rows.labels, side=rows.side)
        else:
            layer.fit(codes, rows.labels)

    def train(self, name: str, stage: Stage, resumed: Snapshot | None = None, offer: Offer = lambda _: None) -> Facts:
        """Apply a stage's updates, from the start or a snapshot. Return how long it ran and why it stopped."""
        from deepcluster_core.training.epochs import EpochLoop  # which imports Keras

        loop = EpochLoop(self, name, stage)
        if resumed:
            loop.restore(resumed)
        with loop.guard.naming_the_stage():
            return loop.run(offer)

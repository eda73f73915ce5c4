"""The pretrainer: neighbour contrast alone."""

from collections.abc import Iterator
from typing import Any

from pydantic import Field

from deepcluster_core import Augmentation, Context, Descent, Graph, Need, Pretrainer, Spec, Stage
from deepcluster_plugins.neighbours import Nearest

from .losses import NeighbourContrast


class Contrastive(Descent, Pretrainer):
    """Train the encoder alone, by 'neighbour_contrast', to put each row's code beside its neighbours'."""

    name = "contrastive"

    graph: Graph = Nearest()
    """Gives each row's neighbours."""
    hops: int = Field(default=0, ge=0, le=20)
    """As in 'neighbour_contrast'."""
    temperature: float | None = Field(default=None, gt=0)
    """As in 'neighbour_contrast'."""
    augment: list[Augmentation] = []
    """Random changes that should leave a row's code as it is."""

    def needs(self) -> list[Need]:
        """An encoder with weights."""
        return [Need("encoder", trains=True)]

    def components(self) -> list[Spec]:
        """Return the pretrainer and its augmentations."""
        return [self, *self.augment]

    def stages(self, context: Context, x: Any) -> Iterator[Stage]:
        """Yield one stage."""
        loss = NeighbourContrast(graph=self.graph, hops=self.hops, temperature=self.temperature)
        update = self.minimise(loss, train=[context.model.name_of("encoder")])
        yield Stage(self, {"contrast": update}, augment=self.augment)

"""The pretrainer: reconstruction, from masked rows."""

from collections.abc import Iterator
from typing import Any, Literal, Self

from pydantic import model_validator

from deepcluster_core import Context, Descent, Graph, Need, Pretrainer, Share, Stage

from .loss import Error, Reconstruction
from .noise import Mask


class Autoencoder(Descent, Pretrainer):
    """Train the encoder and the decoder to reconstruct the rows, optionally from masked ones."""

    name = "autoencoder"

    noise: Share | Literal["auto"] = 0.0
    """The rate of 'mask' on the input. Above 0, it is a denoising autoencoder."""
    error: Error = "squared"
    """As in 'reconstruction'."""
    graph: Graph | None = None
    """As in 'reconstruction'."""

    @model_validator(mode="after")
    def _valid_loss(self) -> Self:
        Reconstruction(error=self.error, graph=self.graph)
        return self

    def needs(self) -> list[Need]:
        """An encoder with weights, and whatever its loss needs."""
        return [Need("encoder", trains=True), *Reconstruction(error=self.error).needs()]

    def side_columns(self) -> list[str]:
        """Those of its error."""
        return Reconstruction(error=self.error).side_columns()

    def stages(self, context: Context, x: Any) -> Iterator[Stage]:
        """Yield one end-to-end stage."""
        train = [context.model.name_of(kind) for kind in ("encoder", "decoder")]
        update = self.minimise(Reconstruction(error=self.error, graph=self.graph, using=train), train=train)
        yield Stage(self, {"autoencoder": update}, augment=[Mask(rate=self.noise)])

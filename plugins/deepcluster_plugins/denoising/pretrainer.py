"""The pretrainer and its options."""

from collections.abc import Iterator
from typing import Any, Literal

from deepcluster_core import Context, Descent, Need, Pretrainer, Share, Stage
from deepcluster_plugins.autoencoder import Mask, Reconstruction


class DenoisingStack(Descent, Pretrainer):
    """Train each dense layer of the encoder with its mirror in the decoder, from the bottom up.

    A pair learns to restore the clean output of the frozen layers below from a masked copy. The schedule is
    each layer's. Follow it with 'autoencoder' to tune all the layers together.
    """

    name = "denoising_stack"

    noise: Share | Literal["auto"] = 0.2
    """The share of each layer's inputs that is masked, as the rate of 'mask'."""

    def needs(self) -> list[Need]:
        """Dense layers on both sides."""
        return [
            Need(kind, "dense_layers", f"trains the dense layers of the {kind} one by one", trains=True)
            for kind in ("encoder", "decoder")
        ]

    def stages(self, context: Context, x: Any) -> Iterator[Stage]:
        """Yield a stage per layer, in which one pair of layers stands in for the encoder and the decoder."""
        from .layers import Slice

        encoder, decoder = context.model.encoder, context.model.decoder
        train, depths = [context.model.name_of(kind) for kind in ("encoder", "decoder")], len(encoder.dense_layers)
        for depth in range(depths):
            up = Slice(encoder, depth, depth + 1)
            down = Slice(decoder, depths - depth - 1, depths - depth, None if depth else context.row_shape)
            yield Stage(
                self,
                {"autoencoder": self.minimise(Reconstruction(using=train), train=train)},
                name=f"layer{depth + 1}",
                augment=[Mask(rate=self.noise)],
                parts=dict(zip(train, (up, down), strict=True)),
                inputs=Slice(encoder, 0, depth) if depth else None,
            )

"""The two parts and their options."""

from typing import Annotated, Any

from pydantic import Field

from deepcluster_core import Context, Encoder, Need, Units, Widths
from deepcluster_core.toolkit import as_image
from deepcluster_plugins.mlp import Mirror


class Conv(Encoder):
    """Convolutions that halve the image, then dense layers. It takes any size and any number of channels."""

    name = "conv"
    provides = frozenset({"convolutions"})

    filters: list[Annotated[int, Field(ge=1, le=2_048)]] = Field(default=[16, 32, 64], min_length=1, max_length=8)
    """Of each convolution. The first is 5 x 5, and the others 3 x 3."""
    halvings: int = Field(default=8, ge=0, le=8)
    """Only this many convolutions, from the first, halve the image."""
    batch_norm: bool = False
    """Normalise each convolution's output, which makes higher learning rates safe."""
    hidden: Widths = []
    """The widths of the dense layers before the code."""
    latent: Units = 10
    """The width of the code."""

    def check_data(self, x: Any) -> None:
        """The rows have to be images."""
        as_image(x.shape[1:])

    def build(self, context: Context) -> Any:
        """Create the layers."""
        from .layers import Convolutions

        return Convolutions(self, context)


class ConvMirror(Mirror):
    """A 'conv' encoder in reverse, with transposed convolutions. It returns exactly the rows' shape."""

    name = "conv_mirror"
    provides = Mirror.provides - {"dense_layers"}

    def needs(self) -> list[Need]:
        """It copies the encoder's shapes."""
        return [Need("encoder", "convolutions", "mirrors the convolutions of the encoder")]

    def build(self, context: Context) -> Any:
        """Create the layers."""
        from .layers import Deconvolutions

        return Deconvolutions(context.model.encoder, self.output, context)

"""The multilayer perceptron: an encoder, and the decoder that mirrors it."""

import math
from typing import Any, Literal

from deepcluster_core import Context, Decoder, Encoder, Need, Share, Units, Widths, require_unit_range

UNITS_PER_VALUE, FEWEST_UNITS = 3, 256


class Mlp(Encoder):
    """A stack of dense layers, from flattened rows to codes."""

    name = "mlp"
    provides = frozenset({"dense_layers"})

    hidden: Widths = [500, 500, 2000]
    """The widths of the layers before the code."""
    narrowing: bool = False
    """On short rows, cut each of those widths to three times a row's values, but not to less than 256."""
    latent: Units = 10
    """The width of the code."""
    activation: Literal["relu", "sigmoid"] = "relu"
    """Of the hidden layers."""
    code_activation: Literal["linear", "relu", "sigmoid"] = "linear"
    """Of the code."""
    unit_codes: bool = False
    """Scale each code to length 1, so that only its direction counts."""
    dropout: Share = 0.0
    """The share of hidden units dropped while the encoder is trained by gradient."""

    @property
    def activations(self) -> list[str]:
        """What follows each layer."""
        return [self.activation] * len(self.hidden) + [self.code_activation]

    def widths(self, row_shape: tuple[int, ...]) -> list[int]:
        """Return the hidden layers' widths for rows of this shape."""
        widest = max(UNITS_PER_VALUE * math.prod(row_shape), FEWEST_UNITS)
        return [min(width, widest) for width in self.hidden] if self.narrowing else self.hidden

    def build(self, context: Context) -> Any:
        """Create the layers."""
        from deepcluster_core.toolkit.layers import DenseStack

        hidden = self.widths(context.row_shape)
        shapes = context.row_shape, hidden, (self.latent,)
        return DenseStack(*shapes, self.activations, context, self.dropout, self.unit_codes)


class Mirror(Decoder):
    """The encoder's dense layers in reverse, with weights of its own."""

    name = "mirror"
    provides = frozenset({"dense_layers", "logits", "linear_output"})

    output: Literal["linear", "sigmoid"] = "linear"
    """'sigmoid' is for data from 0 to 1, and allows cross-entropy."""

    def abilities(self) -> frozenset[str]:
        """Only a sigmoid has logits."""
        return self.provides - {"linear_output" if self.output == "sigmoid" else "logits"}

    def needs(self) -> list[Need]:
        """It copies the encoder's widths."""
        return [Need("encoder", "dense_layers", "mirrors the dense layers of the encoder")]

    def check_data(self, x: Any) -> None:
        """A sigmoid cannot reach values outside 0..1."""
        if self.output == "sigmoid":
            alternative = "use 'output: linear' with squared error"
            require_unit_range(x, "A decoder with 'output: sigmoid'", alternative, transform="unit_range")

    def build(self, context: Context) -> Any:
        """Create the layers."""
        from deepcluster_core.toolkit.layers import DenseStack

        encoder = context.model.encoder
        widths = [layer.units for layer in encoder.dense_layers[:-1]]
        activations = [*reversed(encoder.activations[:-1]), self.output]
        return DenseStack((context.code_size,), widths[::-1], context.row_shape, activations, context)

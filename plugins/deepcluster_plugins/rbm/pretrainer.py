"""The pretrainer and its options."""

from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
from pydantic import Field

from deepcluster_core import Context, InputError, Need, Pretrainer, Share, Stage, require_unit_range

MAX_GAUSSIAN_SIZE = 5.0


class RbmStack(Pretrainer):
    """Train an RBM per dense layer of the encoder, from the bottom up, by contrastive divergence.

    Each RBM's weights go into its layer and, transposed, into the decoder if there is one. Its hidden units
    follow the layer's activation: binary for sigmoid, rectified for ReLU, Gaussian for linear.
    """

    name = "rbm_stack"

    batch_size: int = Field(default=100, ge=1, le=65_536)
    """Rows per step."""
    visible: Literal["binary", "gaussian"] = "binary"
    """The first layer's visible units: 'binary' for values from 0 to 1, 'gaussian' for standardised ones."""
    gibbs_steps: int = Field(default=1, ge=1, le=100)
    """The k of CD-k."""
    persistent: bool = False
    """Continue the chains from step to step, instead of starting them at the data. Use a lower rate with it."""
    learning_rate: float = Field(default=0.05, gt=0)
    """For a layer whose units are binary on both sides."""
    unbounded_rate: float = Field(default=0.002, gt=0)
    """For a layer with Gaussian or rectified units, which diverges sooner. Inputs that vary widely get less."""
    momentum: Share = 0.9
    """At most 0.5 during the first fifth of a layer's steps, while the gradients are large."""
    weight_decay: float = Field(default=2e-4, ge=0)
    """The L2 penalty on the weights. Biases have none."""

    def needs(self) -> list[Need]:
        """Dense layers to write into, and a decoder that ends in the visible units' mean."""
        ability, output = ("logits", "sigmoid") if self.visible == "binary" else ("linear_output", "linear")
        unrolls = f"unrolls {self.visible} visible units into the decoder"
        return [
            Need("encoder", "dense_layers", "writes into the dense layers of the encoder", trains=True),
            Need("decoder", "dense_layers", unrolls, trains=True, optional=True),
            Need("decoder", ability, unrolls, f"Give it 'output: {output}'.", optional=True),
        ]

    def check_data(self, x: Any) -> None:
        """Binary units read values as probabilities, and Gaussian ones assume a variance of 1."""
        if self.visible == "binary":
            alternative = "use 'visible: gaussian' after 'standardise'"
            require_unit_range(x, "An RBM with binary visible units", alternative, transform="unit_range")
            return
        some = x[:: len(x) // 1000 + 1]
        size = np.sqrt(np.square(some, dtype=np.float64).mean())
        if size > MAX_GAUSSIAN_SIZE:
            raise InputError(
                f"An RBM with Gaussian visible units needs values of about size 1, but these are about {size:.3g}. "
                "Add 'standardise' to the recipe's 'preprocess'."
            )

    def stages(self, context: Context, x: Any) -> Iterator[Stage]:
        """Yield a stage per layer."""
        from .stack import stages

        return stages(self, context, x)

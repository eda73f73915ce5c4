"""The variational encoder and its options."""

from typing import Any, Literal

from deepcluster_core import Context
from deepcluster_plugins.mlp import Mlp


class Variational(Mlp):
    """An 'mlp' that also gives each code a variance. The code itself is the mean, so it pretrains like an 'mlp'."""

    name = "variational"
    provides = Mlp.provides | {"posterior"}

    unit_codes: Literal[False] = False
    """A mean with a variance around it cannot be held to length 1."""

    def as_pretrained(self) -> Mlp:
        """Its variance comes into play only with a prior."""
        return Mlp(**dict(self)) if type(self) is Variational else self

    def build(self, context: Context) -> Any:
        """Create the layers."""
        from .layer import VariationalStack

        hidden = self.widths(context.row_shape)
        return VariationalStack(context.row_shape, hidden, (self.latent,), self.activations, context, self.dropout)

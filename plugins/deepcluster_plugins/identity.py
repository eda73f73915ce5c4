"""No encoder at all, for clustering the rows as they are."""

import math

from deepcluster_core import Context, Encoder, Tensor
from deepcluster_core.toolkit import PortableLayer


class Identity(Encoder):
    """The code is the flattened row."""

    name = "identity"
    trainable = False

    def needs_keras(self) -> bool:
        """Flattening does not."""
        return False

    def build(self, context: Context) -> PortableLayer:
        """Create a layer without weights."""
        return _Flatten(context)


class _Flatten(PortableLayer):
    def call(self, x: Tensor, training: bool = False) -> Tensor:
        return self.ops.reshape(x, (-1, math.prod(x.shape[1:])))

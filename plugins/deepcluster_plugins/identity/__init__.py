"""No encoder at all, for clustering the rows as they are."""

from typing import Any

from deepcluster_core import Context, Encoder, Spec, hookimpl


class Identity(Encoder):
    """The code is the flattened row."""

    name = "identity"
    trainable = False

    def build(self, context: Context) -> Any:
        """Create a layer without weights."""
        import keras

        return keras.layers.Flatten(data_format="channels_last")


@hookimpl
def deepcluster_components() -> list[type[Spec]]:
    return [Identity]

"""The two parts."""

from typing import Any

from deepcluster_core import Context, Decoder, Encoder, KerasFile


class KerasEncoder(Encoder):
    """Your own Keras model, from a preprocessed row to its embedding. It starts with the weights that it has."""

    name = "keras_encoder"
    standard_for = "keras"

    model: KerasFile
    """A .keras file, or in Python the model itself. `encoder: FILE.keras` is short for this part."""

    def build(self, context: Context) -> Any:
        """Load a copy."""
        from .layer import Wrapped

        return Wrapped(self.model.load(), "encoder", context.row_shape, None, context)


class KerasDecoder(Decoder):
    """Your own Keras model, from an embedding back to a preprocessed row. It starts with the weights that it has."""

    name = "keras_decoder"
    standard_for = "keras"

    model: KerasFile
    """A .keras file, or in Python the model itself. `decoder: FILE.keras` is short for this part."""

    def build(self, context: Context) -> Any:
        """Load a copy."""
        from .layer import Wrapped

        return Wrapped(self.model.load(), "decoder", (context.code_size,), context.row_shape, context)

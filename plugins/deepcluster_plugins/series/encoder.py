"""A convolutional encoder for series."""

from typing import Annotated, Any

from pydantic import Field

from deepcluster_core import Context, Encoder, Units

from .scaling import as_series


class SeriesConv(Encoder):
    """One-dimensional convolutions that each halve the series, then the mean and the maximum over time."""

    name = "series_conv"

    filters: list[Annotated[int, Field(ge=1, le=2_048)]] = Field(default=[32, 64, 64], min_length=1, max_length=8)
    """Of each convolution."""
    width: int = Field(default=7, ge=1, le=99)
    """The steps that a filter spans."""
    latent: Units = 10
    """The width of the code."""

    def check_data(self, x: Any) -> None:
        """The rows have to be series."""
        as_series(x[:1])

    def build(self, context: Context) -> Any:
        """Create the layers."""
        import keras
        from keras import layers

        def start() -> Any:
            return keras.initializers.GlorotUniform(context.seed())

        rows = keras.Input(context.row_shape)
        x = layers.Reshape((context.row_shape[0], -1))(rows)
        for filters in self.filters:
            x = layers.Conv1D(filters, self.width, 2, "same", "channels_last", kernel_initializer=start())(x)
            x = layers.ReLU()(layers.BatchNormalization(momentum=0.9)(x))
        pooled = keras.ops.concatenate([keras.ops.mean(x, axis=1), keras.ops.max(x, axis=1)], axis=1)
        return keras.Model(rows, layers.Dense(self.latent, kernel_initializer=start())(pooled))

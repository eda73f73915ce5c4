# --set model.decoder=my_component
from deepcluster_core import Decoder


class MyComponent(Decoder):
    """A linear map from the code to the row."""

    name = "my_component"

    def build(self, context):
        import math

        import keras

        start = keras.initializers.GlorotUniform(context.seed())
        dense = keras.layers.Dense(math.prod(context.row_shape), kernel_initializer=start)
        return keras.Sequential([keras.Input((context.code_size,)), dense, keras.layers.Reshape(context.row_shape)])

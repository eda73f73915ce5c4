# --set model={encoder: my_component, prior: gmm}
# --set stages={pretrain: {use: contrastive, min_steps: 500, learning_rate: 3e-3}, cluster: {init: [prior]}}
from deepcluster_core import Encoder


class MyComponent(Encoder):
    """One hidden layer of GELU units."""

    name = "my_component"

    latent: int = 10
    """The width of the code."""

    def build(self, context):
        import keras

        def dense(units, activation):
            return keras.layers.Dense(units, activation, kernel_initializer=keras.initializers.HeNormal(context.seed()))

        layers = [keras.layers.Flatten(), dense(128, "gelu"), dense(self.latent, None)]
        return keras.Sequential([keras.Input(context.row_shape), *layers])

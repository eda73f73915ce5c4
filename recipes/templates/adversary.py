# --set model.adversary=my_component
# --set stages.cluster.updates.network.losses.fool=0.1
# --set stages.cluster.updates.critic={train: [adversary], losses: {discriminate: 1}}
from deepcluster_core import Adversary


class MyComponent(Adversary):
    """One hidden layer of tanh units, and a logit."""

    name = "my_component"

    def build(self, context):
        import keras

        def dense(units, activation):
            return keras.layers.Dense(units, activation, kernel_initializer=keras.initializers.HeNormal(context.seed()))

        layers = [dense(64, "tanh"), dense(1, None), keras.layers.Reshape(())]
        return keras.Sequential([keras.Input((context.code_size,)), *layers])

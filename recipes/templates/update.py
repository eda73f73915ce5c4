# --set stages.cluster.updates.decay=my_component
from deepcluster_core import Need, Update, Updater


class MyComponent(Update):
    """Shrink the encoder's weights a little at each step."""

    name = "my_component"

    rate: float = 1e-4
    """The share by which they shrink."""

    def needs(self):
        return [Need("encoder", trains=True)]

    def build(self, context):
        weights, rate = context.model.encoder.trainable_weights, self.rate

        class Decay(Updater):
            def step(self, batch):
                for weight in weights:
                    weight.assign(weight * (1 - rate))
                return {}

        return Decay()

# --set stages.cluster.updates.network.losses.my_component=0.01
from deepcluster_core import Loss, Need


class MyComponent(Loss):
    """Pull each code towards the centres of the prior, by how likely each is."""

    name = "my_component"

    power: float = 1.0
    """The power of the squared distances."""

    def needs(self):
        return [Need("prior", "distances", "measures the distances to the centres of the prior")]

    def values(self, model, batch):
        from keras import ops

        z = batch.codes(model)
        return ops.sum(model.prior.probabilities(z) * (model.prior.distances(z) + 1e-8) ** self.power, axis=1)

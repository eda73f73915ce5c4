# --set model.prior=my_component
import numpy as np

from deepcluster_core.toolkit import PortableLayer, StartedPrior, means_of, unit_length


class MyComponent(StartedPrior):
    """A direction per cluster, from the codes' mean. A code belongs to the one nearest in angle."""

    name = "my_component"

    sharpness: float = 10.0
    """The factor on the cosines."""

    def needs_keras(self):
        return False

    def build(self, context):
        return Directions(self, context)


class Directions(PortableLayer):
    def __init__(self, spec, context):
        super().__init__(context)
        self.spec, self.context = spec, context
        self.directions = self.new_weight(np.zeros((context.clusters, context.code_size)), trainable=True)
        self.origin = self.new_weight(np.zeros(context.code_size))

    def fit(self, codes, labels):
        # The initial clusters come from the neighbour graph, as those of the built-in priors do.
        sample, groups = self.spec.partition(codes, self.context.clusters, self.context.rng)
        origin = sample.mean(axis=0)
        directions = unit_length(means_of(sample, groups) - origin)
        self.origin.assign(origin)
        self.directions.assign(np.resize(directions, self.directions.shape))  # there may be fewer groups

    def probabilities(self, z):
        ops, offsets = self.ops, z - self.origin
        lengths = ops.sqrt(ops.sum(ops.square(offsets), axis=1, keepdims=True) + 1e-12)
        return ops.softmax(self.spec.sharpness * (offsets / lengths) @ ops.transpose(self.directions))

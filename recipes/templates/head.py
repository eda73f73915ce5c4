# --set model.head=my_component
# --set assign=head
# --set stages.cluster.updates.head={train: [head], losses: {cluster_classification: 1}, learning_rate: 0.05}
from deepcluster_core import Head


class MyComponent(Head):
    """A linear layer that is trained by the squared error of its probabilities."""

    name = "my_component"
    provides = frozenset({"error"})

    def build(self, context):
        import keras
        from keras import ops

        class Brier(keras.layers.Dense):
            def probabilities(self, z):
                return ops.softmax(self(z))

            def error(self, logits, labels):
                return ops.sum(ops.square(ops.softmax(logits) - ops.one_hot(labels, self.units)), axis=1)

        layer = Brier(context.outputs, kernel_initializer="zeros")
        layer.build((None, context.code_size))
        return layer

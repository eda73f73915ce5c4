"""Components as a third party would write them, from the public names alone."""

from importlib.metadata import EntryPoint, entry_points

from deepcluster_core import Encoder, Prior, hookimpl
from deepcluster_core.registry.catalogue import Registry


class Mute(Prior):
    """A prior that cannot sample, and puts every row in one cluster."""

    name = "mute"
    provides = frozenset({"fit"})

    def build(self, context):
        import keras

        class Layer(keras.Layer):
            def fit(self, codes, labels):
                pass

            def probabilities(self, z):
                return keras.ops.one_hot(keras.ops.zeros_like(z[:, 0], "int32"), context.clusters)

        return Layer()


class Maps(Encoder):
    """An encoder that forgets to flatten."""

    name = "maps"

    def build(self, context):
        import keras

        return keras.layers.Reshape((2, 2, 2))


class Normalised(Encoder):
    """An encoder with state that is not trained by gradient."""

    name = "normalised"

    def build(self, context):
        import keras

        layer = keras.layers.BatchNormalization(momentum=0.5)
        layer.build((None, *context.row_shape))
        return layer


@hookimpl
def deepcluster_components():
    return [Mute, Maps, Normalised]


def registry():
    return Registry([*entry_points(group="deepcluster"), EntryPoint("tests", __name__, "deepcluster")])

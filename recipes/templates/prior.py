# --set model.prior=my_component
from deepcluster_core import Prior


class MyComponent(Prior):
    """A direction per cluster. A code belongs to the one nearest in angle."""

    name = "my_component"
    provides = frozenset({"fit"})
    starts_empty = True  # so `validate` refuses a recipe that uses it before an `init`

    sharpness: float = 10.0
    """The factor on the cosines."""

    def build(self, context):
        import keras
        from keras import ops
        from sklearn.cluster import KMeans
        from sklearn.preprocessing import normalize

        sharpness = self.sharpness

        class Directions(keras.Layer):
            def __init__(self):
                super().__init__()
                self.directions = self.add_weight(shape=(context.code_size, context.clusters), initializer="zeros")

            def fit(self, codes, labels):
                kmeans = KMeans(context.clusters, n_init=10, random_state=context.seed()).fit(normalize(codes))
                self.directions.assign(normalize(kmeans.cluster_centers_).T)

            def probabilities(self, z):
                return ops.softmax(sharpness * ops.matmul(ops.normalize(z), self.directions))

        return Directions()

"""Classes from clusters: labels name the clusters, and train nothing."""

import keras
import numpy as np
from keras import ops

from deepcluster_core import Context, Tensor


class NamingLayer(keras.Layer):
    """A class's probability is the sum over the clusters that bear its name."""

    def __init__(self, prior: keras.Layer, context: Context) -> None:
        super().__init__()
        # The method and not the layer, which Keras would count among this one's own weights.
        self.cluster_probabilities = prior.probabilities
        self.names = self.add_weight(shape=(context.clusters, context.outputs), initializer="zeros", trainable=False)
        self.built = True

    def fit(self, codes: np.ndarray, labels: np.ndarray) -> None:
        """Take each cluster's majority. One without labelled rows gets the commonest class of all."""
        parts = np.array_split(codes, len(codes) // 1024 + 1)
        clusters = np.concatenate(
            [ops.convert_to_numpy(self.cluster_probabilities(part)).argmax(axis=1) for part in parts]
        )
        votes = np.zeros(self.names.shape)
        np.add.at(votes, (clusters, labels), 1)
        votes += votes.sum(axis=0) / (len(labels) + 1)  # under one vote, so it only breaks ties
        self.names.assign(np.eye(votes.shape[1])[votes.argmax(axis=1)])

    def probabilities(self, z: Tensor) -> Tensor:
        """Return each class's probability."""
        return self.cluster_probabilities(z) @ self.names

"""The Keras side of the softmax head."""

import keras
from keras import ops

from deepcluster_core import Context, Tensor


class SoftmaxLayer(keras.Layer):
    """Maps a code to a logit per class."""

    def __init__(self, dropout: float, smoothing: float, context: Context) -> None:
        super().__init__()
        self.smoothing = smoothing
        self.dropout = keras.layers.Dropout(dropout, seed=context.seed())
        self.dense = keras.layers.Dense(
            context.outputs, kernel_initializer=keras.initializers.GlorotUniform(context.seed())
        )
        self.dense.build((None, context.code_size))
        self.built = True

    def call(self, z: Tensor, training: bool = False) -> Tensor:
        """Return the logits."""
        return self.dense(self.dropout(z, training=training))

    def probabilities(self, z: Tensor) -> Tensor:
        """Return each class's probability."""
        return ops.softmax(self(z))

    def error(self, logits: Tensor, labels: Tensor) -> Tensor:
        """Return the cross-entropy against the smoothed labels."""
        targets = ops.one_hot(labels, self.dense.units) * (1 - self.smoothing) + self.smoothing / self.dense.units
        return -ops.sum(targets * ops.log_softmax(logits), axis=1)

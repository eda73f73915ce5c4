"""The single output unit of the DBN paper."""

import math

import keras
import numpy as np
from keras import ops

from deepcluster_core import Context, Tensor, chunks


class IntervalLayer(keras.Layer):
    """Class k owns the outputs between cut k - 1 and cut k. The two outer intervals are open."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self.gap = 1 / (context.outputs - 1)
        self.kernel = self.add_weight(
            shape=(context.code_size,), initializer=keras.initializers.RandomNormal(0, 1, context.seed())
        )
        self.bias = self.add_weight(shape=(), initializer=keras.initializers.Constant(0.5))
        self.cuts = self.add_weight(shape=(context.outputs - 1,), initializer="zeros", trainable=False)
        self.cuts.assign((np.arange(context.outputs - 1) + 0.5) * self.gap)
        self.spread = self.add_weight(shape=(), initializer=keras.initializers.Constant(self.gap / 2), trainable=False)
        self.built = True

    def call(self, z: Tensor, training: bool = False) -> Tensor:
        """Return the unit's output. Dividing by the root of its fan-in keeps one SGD rate stable at any width."""
        return ops.sum(z * self.kernel, axis=1) / math.sqrt(self.kernel.shape[0]) + self.bias

    def error(self, outputs: Tensor, labels: Tensor) -> Tensor:
        """Return the squared distance to the class's target."""
        return ops.square(outputs - ops.cast(labels, "float32") * self.gap)

    def probabilities(self, z: Tensor) -> Tensor:
        """Return probabilities that peak at the output's interval, and are equal for two neighbours at their cut.

        They are the posterior for Gaussian errors of the size `spread`, with priors that put the borders at the cuts.
        """
        odds = (self(z)[:, None] - self.cuts) * self.gap / ops.square(self.spread)
        return ops.softmax(ops.pad(ops.cumsum(odds, axis=1), [(0, 0), (1, 0)]))

    def fit(self, codes: np.ndarray, labels: np.ndarray) -> None:
        """Place the cuts where they misclassify the fewest training rows."""
        outputs = np.concatenate([ops.convert_to_numpy(self(codes[rows])) for rows in chunks(codes)])
        self.cuts.assign(best_cuts(outputs, labels, self.cuts.shape[0] + 1))
        self.spread.assign(max(np.std(outputs - labels * self.gap), self.gap / 20))


def best_cuts(outputs: np.ndarray, labels: np.ndarray, classes: int) -> np.ndarray:
    """Return the ordered cuts that put the most rows in their own class's interval, by dynamic programming."""
    values, place = np.unique(outputs.astype(np.float64), return_inverse=True)
    borders = np.concatenate([[values[0] - 1], (values[:-1] + values[1:]) / 2, [values[-1] + 1]])
    right = np.zeros(len(borders))  # the most rows below each border that the classes so far get right
    gains = []
    for number in range(classes):
        below = np.concatenate([[0], np.bincount(place[labels == number], minlength=len(values)).cumsum()])
        gains.append(right - below)  # of starting this class's interval at each border
        right = below + (np.maximum.accumulate(gains[-1]) if number else 0)
    chosen = [len(values)]
    for gain in reversed(gains[1:]):
        chosen.append(int(gain[: chosen[-1] + 1].argmax()))
    return borders[chosen[:0:-1]]

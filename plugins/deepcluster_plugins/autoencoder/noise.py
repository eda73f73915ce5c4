"""Random changes to the encoder's input."""

import math
from typing import Any, Literal

from pydantic import Field

from deepcluster_core import Augmentation, Share, Tensor

WIDE_ROW, WIDE_RATE = 784, 0.35  # a row of fewer values has fewer to spare


class Mask(Augmentation):
    """Set a random share of the values to 0, and scale up the rest so that the mean stays."""

    name = "mask"

    rate: Share | Literal["auto"] = 0.2
    """The share of values set to 0. 'auto' grows with the root of a row's values: 0.1 of 64, and 0.35 from 784 on."""

    def apply(self, x: Tensor, seed: Any) -> Tensor:
        """Return the masked rows."""
        import keras

        rate = self.rate
        if rate == "auto":
            rate = WIDE_RATE * math.sqrt(min(1, math.prod(x.shape[1:]) / WIDE_ROW))
        return keras.random.dropout(x, rate, seed=seed)


class Jitter(Augmentation):
    """Add Gaussian noise to every value."""

    name = "jitter"

    deviation: float = Field(default=0.3, ge=0)
    """The noise's standard deviation, in the units of the preprocessed rows."""

    def apply(self, x: Tensor, seed: Any) -> Tensor:
        """Return the noisy rows."""
        import keras

        return x + keras.random.normal(x.shape, stddev=self.deviation, seed=seed)

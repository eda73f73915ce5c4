"""Random changes to the timing of series."""

from typing import Any

from deepcluster_core import Augmentation, Share, Tensor

from .scaling import as_series


class TimeWarp(Augmentation):
    """Shift each series in time, stretch it, and change its size, by amounts drawn evenly up to these limits."""

    name = "time_warp"

    shift: Share = 0.1
    """As a share of the length."""
    stretch: Share = 0.1
    """The share by which it runs faster or slower."""
    scale: Share = 0.1
    """The share by which its values grow or shrink."""

    def check_data(self, x: Any) -> None:
        """The rows have to be series."""
        as_series(x[:1])

    def apply(self, x: Tensor, seed: Any) -> Tensor:
        """Return the changed series. What comes in from outside repeats the end."""
        import keras
        from keras import ops

        rows, steps = x.shape[:2]
        shift, stretch, scale = ops.unstack(keras.random.uniform((3, rows, 1, 1), -1, 1, seed=seed))
        middle = (steps - 1) / 2
        from_middle = ops.arange(steps, dtype="float32")[:, None] - middle
        places = ops.clip(
            middle + from_middle * (1 + self.stretch * stretch) + self.shift * shift * steps, 0, steps - 1
        )
        series = ops.reshape(x, (rows, steps, -1))
        before, after = (ops.take_along_axis(series, ops.cast(to(places), "int32"), 1) for to in (ops.floor, ops.ceil))
        warped = before + (after - before) * (places - ops.floor(places))
        return ops.reshape(warped * (1 + self.scale * scale), x.shape)

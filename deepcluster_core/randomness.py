"""Every random number of a run derives from its seed, and none from global state."""

import numpy as np


def random_stream(seed: int, *purpose: str | int) -> np.random.Generator:
    """Return a generator for one purpose. Adding a part or a stage leaves the others' numbers as they were."""
    return np.random.default_rng([seed, *repr(purpose).encode()])

"""Every random number of a run derives from its seed, and none from global state."""

import numpy as np


def random_stream(seed: int, *purpose: str | int) -> np.random.Generator:
    """Return a generator for one purpose. Adding a part or a stage leaves the others' numbers as they were."""
    return np.random.default_rng([seed, *repr(purpose).encode()])


def repeat_seeds(seed: int, repeats: int) -> list[int]:
    """Return a seed for each repeat. The first is the run's own, and runs of different seeds share no repeat."""
    return [seed, *(int(random_stream(seed, "repeat", number).integers(2**32)) for number in range(1, repeats))]

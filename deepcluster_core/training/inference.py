"""Running compiled functions over all the rows, without training."""

from collections.abc import Callable, Sequence
from typing import Any

import keras
import numpy as np

from deepcluster_core.interfaces.model import Model
from deepcluster_core.interfaces.spec import Tensor
from deepcluster_core.training.backend import backend

CHUNK_ROWS = 256


def over_rows(function: Callable[[Tensor], Tensor], variables: Sequence[Any]) -> Callable[[np.ndarray], np.ndarray]:
    """Compile a row-wise function, to be applied to arrays of any length.

    Every chunk is padded to one size. So the function compiles once, and a row meets the same arithmetic,
    and gets the same answer, alone as in a file.
    """
    compiled = backend.compile(function, variables)

    def apply(x: np.ndarray) -> np.ndarray:
        results = []
        for start in range(0, len(x), CHUNK_ROWS):
            chunk = np.zeros((CHUNK_ROWS, *x.shape[1:]), np.float32)
            chunk[: len(x) - start] = x[start : start + CHUNK_ROWS]
            results.append(compiled(chunk))
        return np.concatenate([keras.ops.convert_to_numpy(result) for result in results])[: len(x)]

    return apply


class Network:
    """A model's way from preprocessed rows to codes, and from codes to probabilities."""

    def __init__(self, model: Model, assign: str) -> None:
        self.model = model
        self.encode = over_rows(lambda x: model.encoder(x), model.variables)
        self.probabilities = over_rows(lambda z: model[assign].probabilities(z), model.variables)

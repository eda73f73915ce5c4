"""Running compiled functions over all the rows, without training."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import keras
import numpy as np

from deepcluster_core.data.spilling import collected
from deepcluster_core.interfaces.model import Context
from deepcluster_core.interfaces.spec import Tensor
from deepcluster_core.training.backend import backend

CHUNK_ROWS = 256
CHUNK_CODES = 1_024  # codes are small, and a prior may have much to prepare in each call


def over_rows(
    function: Callable[[Tensor], Tensor], variables: Sequence[Any], size: int = CHUNK_ROWS
) -> Callable[[np.ndarray], np.ndarray]:
    """Compile a row-wise function, to be applied to arrays of any length.

    Every chunk is padded to one size. So the function compiles once, and a row meets the same arithmetic,
    and gets the same answer, alone as in a file.
    """
    compiled = backend.compile(lambda x: function(x), variables)

    def padded(rows: np.ndarray) -> np.ndarray:
        chunk = np.zeros((size, *rows.shape[1:]), np.float32)
        chunk[: len(rows)] = rows
        return keras.ops.convert_to_numpy(compiled(chunk))[: len(rows)]

    return lambda x: collected((padded(x[start : start + size]) for start in range(0, len(x), size)), len(x))


class Network:
    """A built model, with its way from preprocessed rows to codes, and from codes to probabilities."""

    def __init__(self, context: Context, assign: str) -> None:
        self.context, self.model = context, context.model
        self.encode = over_rows(lambda x: self.model.encoder(x), self.model.variables)
        self.probabilities = over_rows(lambda z: self.model[assign].probabilities(z), self.model.variables, CHUNK_CODES)
        self._weights = {
            f"{name}/{index}": weight
            for name, part in self.model.parts.items()
            for index, weight in enumerate(part.weights)
        }

    def get_weights(self) -> dict[str, np.ndarray]:
        """Return a copy of every weight, named by its part and its place there."""
        return {key: np.array(weight.numpy()) for key, weight in self._weights.items()}

    def set_weights(self, arrays: Mapping[str, np.ndarray], keys: Sequence[str] | None = None) -> None:
        """Overwrite every weight, or those named."""
        for key in self._weights if keys is None else keys:
            self._weights[key].assign(arrays[key])

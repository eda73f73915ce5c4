"""A built model, and running it over all the rows without training."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from deepcluster_core.data.spilling import collected
from deepcluster_core.interfaces.model import Context
from deepcluster_core.interfaces.result import Result
from deepcluster_core.interfaces.spec import Tensor

CHUNK_ROWS = 256
CHUNK_CODES = 1_024  # codes are small, and a prior may have much to prepare in each call

Weights = dict[str, np.ndarray]
"""Each weight's values, named by its part and its place there."""
RowWise = Callable[[np.ndarray], np.ndarray]


class Network:
    """A built model, with its way from preprocessed rows to codes, and from codes to probabilities."""

    def __init__(self, context: Context, assign: str) -> None:
        self.context, self.model = context, context.model
        self.encode = self.over_rows(lambda x: self.model.encoder(x))
        self.probabilities = self.over_rows(lambda z: self.model[assign].probabilities(z), CHUNK_CODES)
        self._weights = {
            f"{name}/{index}": weight
            for name, part in self.model.parts.items()
            for index, weight in enumerate(part.weights)
        }

    def result(self, codes: np.ndarray) -> Result:
        """Assign some codes to the model's own components."""
        return Result(self.probabilities(codes))

    def over_rows(self, function: Callable[[Tensor], Tensor], size: int = CHUNK_ROWS) -> RowWise:
        """Make a row-wise function of the model take arrays of any length."""
        if self.context.uses_keras:
            return compiled_over_rows(function, self.model.variables, size)

        def in_numpy(chunk: np.ndarray) -> np.ndarray:
            # As on a backend, a row that is out of all range gives NaN, for the caller to report.
            with np.errstate(all="ignore"):
                return np.asarray(function(chunk), np.float32)

        return _by_chunks(in_numpy, size)

    def get_weights(self) -> Weights:
        """Return a copy of every weight."""
        return {key: np.array(weight.numpy()) for key, weight in self._weights.items()}

    def set_weights(self, arrays: Mapping[str, np.ndarray], keys: Sequence[str] | None = None) -> None:
        """Overwrite every weight, or those named."""
        if keys is None and (unknown := arrays.keys() - self._weights.keys()):
            raise ValueError(f"the model has no place for the weights {', '.join(sorted(unknown))}")
        for key in self._weights if keys is None else keys:
            self._weights[key].assign(arrays[key])


def same_weights(first: Weights, second: Weights) -> bool:
    """Tell whether nothing has changed between two results of `get_weights`."""
    return all(np.array_equal(first[key], second[key]) for key in first)


def compiled_over_rows(
    function: Callable[[Tensor], Tensor], variables: Sequence[Any], size: int = CHUNK_ROWS
) -> RowWise:
    """Compile a row-wise Keras function that reads these variables, to take arrays of any length."""
    from keras import ops

    from deepcluster_core.device.backend import backend

    compiled = backend.compile(lambda x: function(x), variables)
    return _by_chunks(lambda chunk: ops.convert_to_numpy(compiled(chunk)), size)


def _by_chunks(function: RowWise, size: int) -> RowWise:
    """Every chunk is padded to one size. So a function compiles once, and a row gets one answer alone or in a file."""

    def padded(rows: np.ndarray) -> np.ndarray:
        chunk = np.zeros((size, *rows.shape[1:]), np.float32)
        chunk[: len(rows)] = rows
        return function(chunk)[: len(rows)]

    def whole(x: np.ndarray) -> np.ndarray:
        parts = (padded(x[start : start + size]) for start in range(0, len(x), size))
        return collected(parts, len(x))

    return whole

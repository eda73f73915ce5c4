"""From raw rows to codes and assignments."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from deepcluster_core.data.dataset import Dataset, largest_value
from deepcluster_core.errors import InputError
from deepcluster_core.interfaces.evaluator import Combiner
from deepcluster_core.interfaces.parts import Part
from deepcluster_core.interfaces.transform import State
from deepcluster_core.runs.preparing import Preprocessing
from deepcluster_core.training.startup import load_keras

if TYPE_CHECKING:
    from deepcluster_core.training.inference import Network

log = logging.getLogger("deepcluster")

UNIT_SLACK = 8


@dataclass
class Predictor:
    """Assigns raw rows. A run's own assignments come from here too, so the two always agree."""

    input_shape: tuple[int, ...]
    input_size: float
    """The largest absolute value in the training data."""
    preprocessing: Preprocessing
    parts: Mapping[str, Part]
    assign: str
    clusters: int
    classes: list[str] | None
    """A classifier's class names, in the order of the columns of `predict_proba`."""
    source: dict[str, Any]
    """The options with which the training data was read."""
    seeds: Sequence[int] = (0,)
    """One for each repeat."""
    consensus: tuple[Combiner, State] | None = None
    """What makes one result of several repeats."""
    mixed: bool = False
    """Train in mixed precision. Assignments are always computed in float32."""

    def transform(self, x: Any) -> np.ndarray:
        """Return the rows' codes. With repeats, they are those of the first."""
        return self.networks[0].encode(self._preprocessed(x))

    def predict_proba(self, x: Any) -> np.ndarray:
        """Return each row's probabilities over the clusters or classes."""
        rows = self._preprocessed(x)
        each = [network.probabilities(network.encode(rows)) for network in self.networks]
        if (lost := np.flatnonzero(~np.isfinite(sum(each)).all(axis=1))).size:
            raise InputError(f"Row {lost[0]} (counting from 0) is too far from the training data to be assigned.")
        return self.combined(each)

    def predict(self, x: Any) -> np.ndarray:
        """Return each row's cluster number, or its class name."""
        assigned = self.predict_proba(x).argmax(axis=1)
        return np.array(self.classes)[assigned] if self.classes else assigned

    def combined(self, each: Sequence[np.ndarray]) -> np.ndarray:
        """Return the run's probabilities, given each repeat's."""
        return self.consensus[0].combine(each, self.consensus[1]) if self.consensus else each[0]

    @cached_property
    def networks(self) -> list["Network"]:
        """A built model for each repeat. Their first use imports Keras."""
        return [self.build(seed) for seed in self.seeds]

    def build(self, seed: int) -> "Network":
        """Return a new model, with random weights."""
        load_keras()
        from deepcluster_core.training.building import build_model
        from deepcluster_core.training.inference import Network

        row_shape = self.preprocessing.apply(np.zeros((1, *self.input_shape))).shape[1:]
        outputs = len(self.classes) if self.classes else self.clusters
        return Network(build_model(self.parts, row_shape, self.clusters, outputs, seed, self.mixed), self.assign)

    def _preprocessed(self, x: Any) -> np.ndarray:
        rows = Dataset(np.asarray(x.toarray() if hasattr(x, "toarray") else x)).x
        if not _same_layout(rows.shape[1:], self.input_shape):
            raise InputError(f"The run was trained on rows of the shape {self.input_shape}, not {rows.shape[1:]}.")
        if not self.input_size / UNIT_SLACK <= (size := largest_value(rows)) <= self.input_size * UNIT_SLACK:
            log.warning(
                f"These values reach {size:.4g}, and the training data's {self.input_size:.4g}. Are the units the same?"
            )
        return self.preprocessing.apply(rows.reshape(-1, *self.input_shape))


def _same_layout(*shapes: tuple[int, ...]) -> bool:
    """Flat rows match any shape of their size, and axes of length 1 do not count."""
    squeezed = {tuple(size for size in shape if size > 1) for shape in shapes}
    return len(set(map(math.prod, shapes))) == 1 and sum(len(shape) > 1 for shape in squeezed) <= 1

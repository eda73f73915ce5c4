"""From raw rows to codes and assignments."""

import logging
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from deepcluster_core.data.dataset import Dataset, Layout
from deepcluster_core.data.preprocessing import NO_SIDE, Preprocessing, Side
from deepcluster_core.data.rows import CHUNK_ROWS, Rows, as_rows, chunks, dense, form_of, largest_value
from deepcluster_core.data.spilling import collected
from deepcluster_core.device.startup import in_float32
from deepcluster_core.errors import InputError
from deepcluster_core.interfaces.evaluator import Calibrator, Combiner
from deepcluster_core.interfaces.parts import Part
from deepcluster_core.interfaces.result import Result
from deepcluster_core.interfaces.transform import State
from deepcluster_core.model.building import build_model
from deepcluster_core.model.clusters import ClusterMap
from deepcluster_core.model.divisions import Division
from deepcluster_core.model.network import Network, Weights
from deepcluster_core.model.oddness import oddness, warn_of_change, warn_of_empty_rows
from deepcluster_core.model.outliers import OutlierScale, doubted

log = logging.getLogger("deepcluster")

UNIT_SLACK = 8


@dataclass
class Predictor:
    """Assigns raw rows. A run's own assignments come from here too, so the two always agree."""

    layout: Layout
    input_size: float | None
    """The largest absolute value in the training data, unless that was a table."""
    row_shape: tuple[int, ...]
    """The shape of one preprocessed row."""
    preprocessing: Preprocessing
    parts: Mapping[str, Part]
    assign: str
    clusters: int
    """The number of the model's own components."""
    cluster_map: ClusterMap
    classes: list[Any] | None
    """A classifier's classes, in the order of the columns of `predict_proba`."""
    source: dict[str, Any]
    """The options with which the training data was read."""
    seeds: Sequence[int] = (0,)
    weights: Sequence[Weights] = ()
    """Like the seeds, one for each repeat."""
    consensus: tuple[Combiner, State] | None = None
    """What makes one result of several repeats."""
    mixed: bool = False
    """Train in mixed precision. Assignments are always computed in float32."""
    uses_keras: bool = True
    outliers: OutlierScale | None = None
    calibration: tuple[Calibrator, State] | None = None
    """What makes the probabilities honest."""
    divisions: Sequence[Division] = ()
    """Applied to the model's own components, in order. `cluster_map` is of the components that then remain."""

    def result(self, x: Any, side: Side = NO_SIDE) -> Result:
        """Assign raw rows, and warn if they are unlike the training rows."""
        dataset = self._dataset(x, side)
        odd = self.oddness(dataset.x)
        parts = (
            self._result_of_rows(rows, None if odd is None else odd[block]) for block, rows in self._blocks(dataset)
        )
        result = self._joined(parts, dataset.x.shape[0])
        _check_assigned(result.probabilities)
        if odd is not None and result.outlier is not None:
            warn_of_empty_rows(odd)
            warn_of_change(dataset.x, self.preprocessing, result.outlier)
        return result

    def oddness(self, x: Rows) -> np.ndarray | None:
        """Return that of rows in the training data's form, if the model has outlier scores."""
        return oddness(x, self.preprocessing, float(self.outliers.usual_size)) if self.outliers else None

    def transform(self, x: Any, side: Side = NO_SIDE) -> np.ndarray:
        """Return the rows' codes. With repeats, they are those of the first."""
        return self._by_blocks(self.networks[0].encode, x, side)

    def predict(self, x: Any, side: Side = NO_SIDE) -> np.ndarray:
        """Return each row's cluster number, or its class."""
        cluster = self.result(x, side).cluster
        return np.array(self.classes)[cluster] if self.classes else cluster

    def result_of(self, x: np.ndarray, odd: np.ndarray | None, codes: np.ndarray, components: np.ndarray) -> Result:
        """Return the result, given preprocessed rows, their oddness, their codes and the model's own probabilities."""

        def of(rows: slice) -> Result:
            divided = self.divided(x[rows], codes[rows], components[rows])
            probabilities, outlier = self.cluster_map.probabilities(divided), None
            if self.calibration:
                calibrator, state = self.calibration
                probabilities = calibrator.calibrate(codes[rows], probabilities, state)
            if self.outliers and odd is not None:
                strangeness = self.outliers.strangeness(x[rows], odd[rows], components[rows].argmax(axis=1))
                outlier = self.outliers.scores(strangeness)
                probabilities = doubted(probabilities, strangeness) if self.calibration else probabilities
            return Result(probabilities.astype(components.dtype), outlier=outlier)

        return self._joined(map(of, chunks(components)), len(components))

    def divided(self, x: np.ndarray, codes: np.ndarray, components: np.ndarray) -> np.ndarray:
        """Return the rows' probabilities after the divisions."""

        def of(rows: slice) -> np.ndarray:
            probabilities = components[rows]
            for division in self.divisions:
                probabilities = division.apply(x[rows], codes[rows], probabilities)
            return probabilities

        return collected(map(of, chunks(components)), len(components)) if self.divisions else components

    def combined(self, each: Sequence[np.ndarray]) -> np.ndarray:
        """Return the run's probabilities, given each repeat's."""
        if not self.consensus:
            return each[0]
        combiner, state = self.consensus
        parts = (combiner.combine([own[rows] for own in each], state) for rows in chunks(each[0]))
        return collected(parts, len(each[0]))

    @cached_property
    def networks(self) -> list[Network]:
        """A built model for each repeat."""
        networks = [self.build(seed) for seed in self.seeds]
        for network, weights in zip(networks, self.weights, strict=True):
            network.set_weights(weights)
        return networks

    def build(self, seed: int) -> Network:
        """Return a new model, with random weights."""
        outputs = len(self.classes) if self.classes else self.clusters
        with in_float32(self.uses_keras):
            context = build_model(self.parts, self.row_shape, self.clusters, outputs, seed, self.mixed, self.uses_keras)
        return Network(context, self.assign)

    def changed(self, **fields: Any) -> Predictor:
        """Return a copy with other clusters or scores. It shares the built networks."""
        other = replace(self, **fields)
        if "networks" in vars(self):
            other.networks = self.networks
        return other

    def __getstate__(self) -> dict[str, Any]:
        """Compiled functions cannot be pickled, and are built again from the weights."""
        return {key: value for key, value in vars(self).items() if key != "networks"}

    def preprocessed(self, x: Any, side: Side = NO_SIDE) -> np.ndarray:
        """Return the rows that the encoder reads."""
        return self._by_blocks(np.asarray, x, side)

    def _result_of_rows(self, rows: np.ndarray, odd: np.ndarray | None) -> Result:
        codes = [network.encode(rows) for network in self.networks]
        each = [network.probabilities(own) for network, own in zip(self.networks, codes, strict=True)]
        return self.result_of(rows, odd, codes[0], self.combined(each))

    def _joined(self, parts: Iterable[Result], count: int) -> Result:
        outliers = []

        def probabilities() -> Iterator[np.ndarray]:
            for part in parts:
                if part.outlier is not None:
                    outliers.append(part.outlier)
                yield part.probabilities

        every = collected(probabilities(), count)
        return Result(every, self.cluster_map.names, np.concatenate(outliers) if outliers else None)

    def _by_blocks(self, function: Callable[[np.ndarray], np.ndarray], x: Any, side: Side = NO_SIDE) -> np.ndarray:
        """Collect a function of the preprocessed rows."""
        dataset = self._dataset(x, side)
        return collected((function(rows) for _, rows in self._blocks(dataset)), dataset.x.shape[0])

    def _dataset(self, x: Any, side: Side) -> Dataset:
        """Return raw rows in the form of the training rows."""
        dataset = Dataset(as_rows(x), side=side)
        rows = self._as_table(dataset.x) if self.input_size is None else self._as_numbers(dataset.x)
        return dataset if rows is dataset.x else replace(dataset, x=rows)

    def _blocks(self, dataset: Dataset) -> Iterator[tuple[slice, np.ndarray]]:
        """Preprocess some rows at a time."""
        for start in range(0, dataset.x.shape[0], CHUNK_ROWS):
            block = slice(start, start + CHUNK_ROWS)
            side = {name: column[block] for name, column in dataset.side.items()}
            yield block, self.preprocessing.apply(dataset.x[block], side)

    def _as_table(self, rows: Rows) -> Rows:
        """A table's columns are matched by name, later. An array's can only be in the training table's order."""
        if form_of(rows) == "table":
            return rows
        from pandas import DataFrame

        self._check_shape(rows)
        return DataFrame(dense(rows).reshape(rows.shape[0], -1), columns=list(self.layout.columns or ()), copy=False)

    def _as_numbers(self, rows: Rows) -> Rows:
        assert self.input_size is not None
        self._check_shape(rows)
        if form_of(rows) == "table" or rows.shape[1:] != self.layout.shape:
            rows = Dataset(dense(rows).reshape(-1, *self.layout.shape)).x
        size = largest_value(rows)
        has_a_unit = self.layout.kind not in {"series", "counts"}  # each of those is scaled by itself
        if has_a_unit and not self.input_size / UNIT_SLACK <= size <= self.input_size * UNIT_SLACK:
            log.warning(
                f"These values reach {size:.4g}, and the training data's {self.input_size:.4g}. Are the units the same?"
            )
        return rows

    def _check_shape(self, rows: Rows) -> None:
        if not _same_layout(rows.shape[1:], self.layout.shape):
            raise InputError(f"The run was trained on rows of the shape {self.layout.shape}, not {rows.shape[1:]}.")


def _same_layout(first: tuple[int, ...], second: tuple[int, ...]) -> bool:
    """Flat rows match any shape of their size, and axes of length 1 do not count."""
    if math.prod(first) != math.prod(second):
        return False
    first_sides, second_sides = ([size for size in shape if size > 1] for shape in (first, second))
    return first_sides == second_sides or len(first_sides) <= 1 or len(second_sides) <= 1


def _check_assigned(probabilities: np.ndarray) -> None:
    lost = np.flatnonzero(~np.isfinite(probabilities.sum(axis=1)))
    if lost.size:
        raise InputError(f"Row {lost[0]} (counting from 0) is too far from the training data to be assigned.")

"""Fitted transforms, from raw rows to the float32 rows that an encoder reads."""

import functools
import itertools
import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np

from deepcluster_core.data.feature_cache import FeatureCache
from deepcluster_core.data.labels import UNLABELLED
from deepcluster_core.data.progress import row_progress
from deepcluster_core.data.rows import Rows, check_size, chunks, dense, form_of
from deepcluster_core.data.spilling import collected, selected

if TYPE_CHECKING:
    from deepcluster_core.interfaces.transform import State, Transform

log = logging.getLogger("deepcluster")

MOST_ANNOUNCED = 100
MOST_ALIKE = 30  # columns with one description, beyond which they share a line
COSTLY_ROWS = 1_024  # in a chunk, so that progress shows and an interruption loses little

Side = Mapping[str, Rows]
NO_SIDE: Side = MappingProxyType({})


@dataclass(frozen=True)
class Preprocessing:
    """Transforms and what they learned, in order."""

    steps: Sequence[tuple["Transform", "State"]]
    """Pairs of a transform and its state."""

    def apply(self, x: Rows, side: Side = NO_SIDE) -> np.ndarray:
        """Return the rows that the encoder reads."""
        for transform, state in self.steps:
            x = _applied(transform, state, x, side)
        return _as_float32(x)

    def side_column(self, name: str, x: Rows, side: Side) -> Rows:
        """Return a side column that one of the transforms makes of these raw rows."""
        for transform, state in self.steps:
            if name in transform.makes_side:
                return transform.side_column(name, _readable(transform, x), state)
            x = _applied(transform, state, x, side)
        raise KeyError(name)

    def restore(self, x: np.ndarray) -> np.ndarray:
        """Map preprocessed rows back to the data's own shape and units, as far as the transforms can."""
        for transform, state in reversed(self.steps):
            x = transform.restore(x, state)
        return x

    def describe(self) -> dict[str, str]:
        """Return what was done with each column."""
        return {name: text for transform, state in self.steps for name, text in transform.describe(state).items()}


@dataclass
class Preprocessor:
    """Fits lists of transforms on one data set."""

    x: Rows
    training: np.ndarray | None = None
    """True for the rows to fit on. Without it, all are."""
    labels: np.ndarray | None = None
    """Of the training rows, for supervised transforms."""
    use_cache: bool = False
    """Keep costly transforms' results on disk, for later runs."""
    share_steps: bool = False
    """Keep every step's result, for later lists that begin alike."""
    side: Side = field(default_factory=dict)
    _shared: dict[str, tuple["State", Rows]] = field(default_factory=dict)

    def fit(self, transforms: Sequence["Transform"]) -> tuple[Preprocessing, np.ndarray]:
        """Return the fitted transforms, and all the rows after them."""
        steps, x = [], self.x
        for count, transform in enumerate(transforms, 1):
            so_far = repr([(one.name, one) for one in transforms[:count]])
            state, x = self._shared.get(so_far) or self._step(transform, x)
            if self.share_steps:
                self._shared[so_far] = state, x
            steps.append((transform, state))
        return Preprocessing(steps), _as_float32(x)

    def _step(self, transform: "Transform", x: Rows) -> tuple["State", Rows]:
        rows = _readable(transform, selected(x, self.training))
        labels, side = None, {name: selected(column, self.training) for name, column in self.side.items()}
        if transform.supervised and self.labels is not None:
            known = self.labels != UNLABELLED
            rows, labels = selected(rows, known), self.labels[known]
            side = {name: selected(column, known) for name, column in side.items()}
        state = transform.fit(rows, labels, **_side_argument(transform, side))
        _announce(transform.describe(state))
        if not (self.use_cache and transform.costly) or transform.reads_side:
            return state, _applied(transform, state, x, self.side)
        with FeatureCache(transform, state) as cache:
            return state, _applied(transform, state, x, self.side, cache)


def _applied(transform: "Transform", state: "State", x: Rows, side: Side, cache: FeatureCache | None = None) -> Rows:
    """Return all the rows after a transform. They stay sparse if it leaves them so."""
    parts = _applied_by_chunks(transform, state, x, side, cache)
    first = next(parts)
    every = itertools.chain([first], parts)
    if form_of(first) == "sparse":
        from scipy import sparse

        return sparse.csr_array(sparse.vstack(list(every)))
    check_size((x.shape[0], *first.shape[1:]), streamed=True)
    return collected(every, x.shape[0])


def _applied_by_chunks(
    transform: "Transform", state: "State", x: Rows, side: Side, cache: FeatureCache | None
) -> Iterator[Rows]:
    count, report = x.shape[0], row_progress(transform.name, x.shape[0])
    most = COSTLY_ROWS if transform.costly else None
    for rows in chunks(x, as_they_are=form_of(x) in transform.reads, most=most):
        own_side = {name: column[rows] for name, column in side.items()} if transform.reads_side else {}
        apply = functools.partial(_applied_to_chunk, transform, state, own_side)
        chunk = _readable(transform, x[rows])
        result = cache.result(chunk, apply) if cache else apply(chunk)
        report(min(rows.stop, count))
        yield result


def _applied_to_chunk(transform: "Transform", state: "State", side: Side, chunk: Rows) -> Rows:
    if form_of(chunk) != "table":
        chunk = chunk.astype(np.float64)  # so that large offsets cost no precision
    result = transform.apply(chunk, state, **_side_argument(transform, side))
    return result.astype(np.float32) if form_of(result) == "sparse" else np.asarray(result, np.float32)


def _side_argument(transform: "Transform", side: Side) -> dict[str, Any]:
    return {"side": side} if transform.reads_side else {}


def _readable(transform: "Transform", x: Rows) -> Rows:
    return x if form_of(x) in transform.reads else dense(x)


def _as_float32(x: Rows) -> np.ndarray:
    x = dense(x)
    if x.dtype == np.float32:
        return np.asarray(x)
    return collected((x[rows].astype(np.float32) for rows in chunks(x)), len(x))


def _announce(treatments: dict[str, str]) -> None:
    if not treatments:
        return
    counts, shown = Counter(treatments.values()), Counter[str]()
    width, lines = min(30, max(map(len, treatments))), []
    for name, text in treatments.items():
        shown[text] += 1
        is_left_out = text.startswith("ignored")
        if counts[text] <= MOST_ALIKE or (is_left_out and counts[text] <= MOST_ANNOUNCED):
            lines.append((is_left_out, f"  {name:{width}}  {text}"))
        elif shown[text] == 1:
            lines.append((is_left_out, f"  {name} and {counts[text] - 1:,} more:  {text}"))
    kept = [line for place, (is_left_out, line) in enumerate(lines) if is_left_out or place < MOST_ANNOUNCED]
    if len(kept) < len(treatments):
        kept.append("  metrics.json lists every column.")
    log.info("\n".join(["Columns:", *kept]))

"""Fitted transforms, from raw rows to the float32 rows that an encoder reads."""

import itertools
import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from deepcluster_core.data.feature_cache import FeatureCache
from deepcluster_core.data.labels import UNLABELLED
from deepcluster_core.data.rows import Rows, check_size, chunks, dense, form_of
from deepcluster_core.data.spilling import collected, selected

if TYPE_CHECKING:
    from deepcluster_core.interfaces.transform import State, Transform

log = logging.getLogger("deepcluster")

SECONDS_PER_LINE = 15
MOST_ANNOUNCED = 100


@dataclass(frozen=True)
class Preprocessing:
    """Transforms and what they learned, in order."""

    steps: Sequence[tuple["Transform", "State"]]
    """Pairs of a transform and its state."""

    def apply(self, x: Rows) -> np.ndarray:
        """Return the rows that the encoder reads."""
        for transform, state in self.steps:
            x = _applied(transform, state, x)
        return _as_float32(x)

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
        if transform.supervised and self.labels is not None:
            known = self.labels != UNLABELLED
            state = transform.fit(selected(rows, known), self.labels[known])
        else:
            state = transform.fit(rows, None)
        _announce(transform.describe(state))
        if not (self.use_cache and transform.costly):
            return state, _applied(transform, state, x)
        with FeatureCache(transform, state) as cache:
            return state, _applied(transform, state, x, cache)


def _applied(transform: "Transform", state: "State", x: Rows, cache: FeatureCache | None = None) -> Rows:
    """Return all the rows after a transform. They stay sparse if it leaves them so."""
    parts = _applied_by_chunks(transform, state, x, cache)
    first = next(parts)
    every = itertools.chain([first], parts)
    if form_of(first) == "sparse":
        from scipy import sparse

        return sparse.csr_array(sparse.vstack(list(every)))
    check_size((x.shape[0], *first.shape[1:]), streamed=True)
    return collected(every, x.shape[0])


def _applied_by_chunks(transform: "Transform", state: "State", x: Rows, cache: FeatureCache | None) -> Iterator[Rows]:
    def apply(chunk: Rows) -> Rows:
        # Computing in float64 keeps large offsets from costing precision.
        result = transform.apply(chunk if form_of(chunk) == "table" else chunk.astype(np.float64), state)
        return result.astype(np.float32) if form_of(result) == "sparse" else np.asarray(result, np.float32)

    count, told = x.shape[0], time.perf_counter()
    for rows in chunks(x, as_they_are=form_of(x) in transform.reads):
        chunk = _readable(transform, x[rows])
        yield cache.result(chunk, apply) if cache else apply(chunk)
        if time.perf_counter() - told > SECONDS_PER_LINE:
            log.info(f"{transform.name}: {min(rows.stop, count):,} of {count:,} rows")
            told = time.perf_counter()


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
    width = min(30, max(map(len, treatments)))
    lines = [f"  {name:{width}}  {text}" for name, text in treatments.items()]
    if len(lines) > MOST_ANNOUNCED:
        lines[MOST_ANNOUNCED:] = [f"  ... and {len(lines) - MOST_ANNOUNCED:,} more, which metrics.json lists"]
    log.info("\n".join(["Columns:", *lines]))

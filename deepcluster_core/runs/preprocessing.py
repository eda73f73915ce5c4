"""Fitted transforms, from raw rows to the float32 rows that an encoder reads."""

import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from deepcluster_core.data.labels import UNLABELLED
from deepcluster_core.data.rows import Rows, check_size, chunks, dense, form_of
from deepcluster_core.data.spilling import collected, selected
from deepcluster_core.interfaces.transform import State, Transform

log = logging.getLogger("deepcluster")

SECONDS_PER_LINE = 15


@dataclass(frozen=True)
class Preprocessing:
    """Transforms and what they learned, in order."""

    steps: Sequence[tuple[Transform, State]]

    @classmethod
    def fit(
        cls, transforms: Sequence[Transform], x: Rows, training: np.ndarray | None, labels: np.ndarray | None
    ) -> tuple[Self, np.ndarray]:
        """Fit on the training rows alone. Also return all the rows, preprocessed, since a step may be slow."""
        steps = []
        for transform in transforms:
            rows = _readable(transform, selected(x, training))
            if transform.supervised and labels is not None:
                state = transform.fit(selected(rows, labels != UNLABELLED), labels[labels != UNLABELLED])
            else:
                state = transform.fit(rows, None)
            _announce(transform.describe(state))
            steps.append((transform, state))
            x = _applied(transform, state, x)
        return cls(steps), _as_float32(x)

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


def _readable(transform: Transform, x: Rows) -> Rows:
    return x if form_of(x) in transform.reads else dense(x)


def _as_float32(x: Rows) -> np.ndarray:
    x = dense(x)
    return (
        np.asarray(x)
        if x.dtype == np.float32
        else collected((x[rows].astype(np.float32) for rows in chunks(x)), len(x))
    )


def _applied(transform: Transform, state: State, x: Rows) -> np.ndarray:
    """A transform computes in float64, so that large offsets cost no precision, and its result is kept in float32."""
    count = x.shape[0]

    def parts() -> Iterator[np.ndarray]:
        told = time.perf_counter()
        for rows in chunks(x, form_of(x) in transform.reads):
            chunk = _readable(transform, x[rows])
            done = transform.apply(chunk if form_of(chunk) == "table" else chunk.astype(np.float64), state)
            check_size((count, *done.shape[1:]), streamed=True)
            yield np.asarray(done, np.float32)
            if time.perf_counter() - told > SECONDS_PER_LINE:
                log.info(f"{transform.name}: {min(rows.stop, count):,} of {count:,} rows")
                told = time.perf_counter()

    return collected(parts(), count)


def _announce(treatments: dict[str, str], most: int = 100) -> None:
    if treatments:
        width = min(30, max(map(len, treatments)))
        lines = [f"  {name:{width}}  {text}" for name, text in treatments.items()]
        more = [f"  ... and {len(lines) - most:,} more, which metrics.json lists"] * (len(lines) > most)
        log.info("\n".join(["Columns:", *lines[:most], *more]))

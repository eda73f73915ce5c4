"""Everything between a recipe and training: load, split, preprocess, and refuse data that does not suit."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from deepcluster_core.data.dataset import Dataset, count_distinct, map_chunks
from deepcluster_core.data.labels import UNLABELLED, Labels
from deepcluster_core.data.splits import TRAIN, keep_labels, split_rows
from deepcluster_core.errors import InputError
from deepcluster_core.interfaces.source import FileSource, Source
from deepcluster_core.interfaces.transform import State, Transform
from deepcluster_core.randomness import random_stream
from deepcluster_core.recipe.schema import Recipe, Split

log = logging.getLogger("deepcluster")


@dataclass(frozen=True)
class Preprocessing:
    """Fitted transforms, in order."""

    steps: Sequence[tuple[Transform, State]]

    def apply(self, x: np.ndarray) -> np.ndarray:
        """Return the float32 rows that the encoder reads."""
        return map_chunks(self._apply, x)

    def _apply(self, x: np.ndarray) -> np.ndarray:
        for transform, state in self.steps:
            x = transform.apply(x, state)
        return x

    def restore(self, x: np.ndarray) -> np.ndarray:
        """Map preprocessed rows back to the data's own shape and units."""
        for transform, state in reversed(self.steps):
            x = transform.restore(x, state)
        return x


@dataclass(frozen=True)
class Prepared:
    """A data set, ready for training."""

    dataset: Dataset
    x: np.ndarray
    preprocessing: Preprocessing
    clusters: int
    labels: Labels | None
    split: np.ndarray | None
    training: np.ndarray | slice
    """Selects the training rows."""
    training_labels: np.ndarray | None
    """The only labels that training may see. A clustering has none."""


def load(source: Source | None, row_shape: tuple[int, ...] | None = None) -> Dataset:
    """Load a source, once it is clear that there is something to load."""
    if source is None or (isinstance(source, FileSource) and source.path is None):
        raise InputError("This recipe names no data. Give it some with --data PATH.")
    if isinstance(source, FileSource) and not Path(str(source.path)).exists():
        raise InputError(f"{source.path} does not exist.")
    return source.load(row_shape)


def prepare(recipe: Recipe) -> Prepared:
    """Load the recipe's data, and fit its preprocessing on the training rows alone."""
    dataset = load(recipe.data)
    labels = _labels(dataset, recipe)
    split, known = _divide(recipe.split, dataset, labels, recipe.seed) if recipe.split else (None, None)
    training = slice(None) if split is None else np.flatnonzero(split == TRAIN)
    preprocessing = _fit(recipe.preprocess, dataset.x[training], known)
    x = preprocessing.apply(dataset.x)

    clusters = recipe.clusters or len(labels.names if labels else ())
    if (distinct := count_distinct(x[training], clusters)) < clusters:
        raise InputError(f"{clusters} clusters or classes cannot come from {distinct} distinct row(s).")
    for _, component in recipe.components():
        component.check_data(x)
    return Prepared(dataset, x, preprocessing, clusters, labels, split, training, known)


def _labels(dataset: Dataset, recipe: Recipe) -> Labels | None:
    try:
        return None if dataset.labels is None else Labels.read(dataset.labels, recipe.minus_one)
    except InputError as error:
        if recipe.split:
            raise
        log.warning(f"The clusters will not be scored. {error}")
        return None


def _divide(spec: Split, dataset: Dataset, labels: Labels | None, seed: int) -> tuple[np.ndarray, np.ndarray]:
    if labels is None or len(labels.names) < 2:
        found = f"only the class '{labels.names[0]}'" if labels else "no labels"
        raise InputError(
            f"A classifier needs two classes or more, and the data has {found}. Labels come from a subfolder "
            "per class, from 'y' in an .npz file, or from the column that --label names."
        )
    sizes = [
        f"{name} ({size:,})" for name, size in zip(labels.names, np.bincount(labels.numbers[labels.known]), strict=True)
    ]
    log.info(f"Classes: {', '.join(sizes[:20])}{', ...' * (len(sizes) > 20)}")
    rng = random_stream(seed, "split")
    split = split_rows(labels, spec.validation, spec.test, dataset.test if spec.own_test else None, rng)
    known = labels.numbers[split == TRAIN]
    if spec.labelled:
        known = keep_labels(known, spec.labelled, rng)
    counts = ", ".join(f"{count:,} {name}" for name, count in zip(*np.unique(split, return_counts=True), strict=True))
    log.info(f"Split: {counts}; {np.sum(known != UNLABELLED):,} training rows have a label")
    return split, known


def _fit(transforms: Sequence[Transform], x: np.ndarray, labels: np.ndarray | None) -> Preprocessing:
    steps: list[tuple[Transform, State]] = []
    for transform in transforms:
        rows = Preprocessing(steps).apply(x) if steps else x
        if transform.supervised and labels is not None:
            state = transform.fit(rows[labels != UNLABELLED], labels[labels != UNLABELLED])
        else:
            state = transform.fit(rows, None)
        steps.append((transform, state))
    return Preprocessing(steps)

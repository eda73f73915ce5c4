"""Everything between a recipe and training: load, split, preprocess, and refuse data that does not suit."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from deepcluster_core.data.dataset import Dataset, Layout
from deepcluster_core.data.labels import UNLABELLED, Labels
from deepcluster_core.data.rows import count_distinct, form_of
from deepcluster_core.data.spilling import selected
from deepcluster_core.data.splits import TRAIN, keep_labels, split_rows
from deepcluster_core.errors import InputError
from deepcluster_core.interfaces.evaluator import Counter
from deepcluster_core.interfaces.section import Section
from deepcluster_core.interfaces.source import FileSource, Source
from deepcluster_core.interfaces.transform import Transform
from deepcluster_core.randomness import random_stream
from deepcluster_core.recipe.schema import Recipe, Split
from deepcluster_core.registry.catalogue import Registry
from deepcluster_core.runs.preprocessing import Preprocessing
from deepcluster_core.training.startup import choose_backend

log = logging.getLogger("deepcluster")


@dataclass(frozen=True)
class Prepared:
    """A data set, ready for training."""

    x: np.ndarray
    preprocessing: Preprocessing
    clusters: int
    labels: Labels | None
    split: np.ndarray | None
    training: np.ndarray | None
    """In a classifier, true for the training rows."""
    training_labels: np.ndarray | None
    """The only labels that training may see. A clustering has none."""
    sections: list[Section]
    """The evidence for the number of clusters, if that was chosen."""


def check_ready(recipe: Recipe) -> None:
    """Refuse, before any data is read, a recipe that needs what is not installed."""
    choose_backend()
    for _, component in recipe.components():
        component.check_ready()


def load(source: Source | None, expected: Layout | None = None) -> Dataset:
    """Load a source, once it is clear that there is something to load."""
    if source is None or (isinstance(source, FileSource) and source.path is None):
        raise InputError("This recipe names no data. Give it some with --data PATH.")
    if isinstance(source, FileSource) and not Path(str(source.path)).exists():
        raise InputError(f"{source.path} does not exist.")
    return source.load(expected)


def adapted(recipe: Recipe, dataset: Dataset, registry: Registry) -> Recipe:
    """Return the recipe, with a first step that makes numbers of a table if it needs one."""
    if form_of(dataset.x) != "table" or any("table" in first.reads for first in recipe.preprocess[:1]):
        return recipe
    first = [spec() for spec in registry.standard(Transform, "table")[:1]]
    return recipe.model_copy(update={"preprocess": [*first, *recipe.preprocess]})


def prepare(recipe: Recipe, dataset: Dataset) -> Prepared:
    """Fit the preprocessing on the training rows alone, and refuse data that does not suit the components."""
    log.info(f"Data: {dataset.x.shape[0]:,} rows of {' x '.join(map(str, dataset.x.shape[1:]))}")
    labels = _labels(dataset, recipe)
    split, known = _divide(recipe.split, dataset, labels, recipe.seed) if recipe.split else (None, None)
    training = None if split is None else split == TRAIN
    preprocessing, x = Preprocessing.fit(recipe.preprocess, dataset.x, training, known)
    training_rows = selected(x, training)

    clusters = 2 if recipe.clusters == "auto" else recipe.clusters or len(labels.names if labels else ())
    if (distinct := count_distinct(training_rows, clusters)) < clusters:
        raise InputError(f"{clusters} clusters or classes cannot come from {distinct} distinct row(s).")
    for _, component in recipe.components():
        component.check_data(x)
    sections = []
    if recipe.clusters == "auto":
        clusters, evidence = recipe.evaluators(Counter)[0].count(training_rows, random_stream(recipe.seed, "count"))
        sections.append(evidence)
    return Prepared(x, preprocessing, clusters, labels, split, training, known, sections)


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

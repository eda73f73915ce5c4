"""From a data set to the rows that training reads: split, preprocess, and refuse data that does not suit."""

import logging
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from deepcluster_core.data.dataset import Dataset
from deepcluster_core.data.hints import Hints
from deepcluster_core.data.labels import UNLABELLED, Labels, as_numbers
from deepcluster_core.data.preprocessing import Preprocessing, Preprocessor
from deepcluster_core.data.rows import Rows, count_copies, count_distinct
from deepcluster_core.data.spilling import selected
from deepcluster_core.data.splits import TRAIN, VALIDATION, keep_labels, split_rows
from deepcluster_core.errors import InputError, first_few, suggest
from deepcluster_core.interfaces.evaluator import Counter
from deepcluster_core.interfaces.section import Section
from deepcluster_core.interfaces.spec import Spec
from deepcluster_core.randomness import random_stream
from deepcluster_core.recipe.order import pretraining_of
from deepcluster_core.recipe.schema import Recipe, Split
from deepcluster_core.training.examples import Examples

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
    """True for the training rows, unless all are."""
    training_labels: np.ndarray | None
    """The only labels that training may see. A clustering has none."""
    sections: list[Section]
    """The evidence for the number of clusters, if that was chosen."""
    side: Mapping[str, Rows]
    """The side columns that the recipe's components read, as numbers."""
    copies: np.ndarray | None = None
    """If only distinct rows are trained on, how many each stands for."""
    counts_later: bool = False
    """`clusters` is only the least number, until they are counted after pretraining."""

    def training_examples(self) -> Examples:
        """Return all the rows, or a classifier's training rows."""
        side = {name: selected(column, self.training) for name, column in self.side.items()}
        copies = None if self.copies is None else selected(self.copies, self.training)
        return Examples(selected(self.x, self.training), self.training_labels, side, copies)

    def validation_examples(self) -> Examples | None:
        """Return a classifier's validation rows."""
        if self.split is None or self.labels is None:
            return None
        chosen = self.split == VALIDATION
        return Examples(selected(self.x, chosen), self.labels.numbers[chosen])


class Inputs:
    """What a recipe's candidates share: the labels, the split, and any preprocessing with which they begin alike."""

    def __init__(self, recipe: Recipe, dataset: Dataset) -> None:
        log.info(f"Data: {dataset.x.shape[0]:,} rows of {' x '.join(map(str, dataset.x.shape[1:]))}")
        if dataset.side:
            log.info(f"Side columns, which are not features: {first_few(list(dataset.side), 20)}")
        self.dataset = dataset
        self.labels = labels_of(dataset, recipe)
        if recipe.score_every and self.labels is None:
            raise InputError("Scores by epoch need labels. Name their column with --label, or give fit a y.")
        self.split = self.training = self.known = None
        if recipe.split:
            self.split, self.known = _divide(recipe.split, dataset, self.labels, recipe.seed)
            self.training = self.split == TRAIN
        self.preprocessor = Preprocessor(
            dataset.x, self.training, self.known, use_cache=True, share_steps=bool(recipe.candidates), side=dataset.side
        )

    def prepare(self, recipe: Recipe) -> Prepared:
        """Fit the preprocessing on the training rows alone, and refuse data that does not suit the components."""
        components = [spec for _, spec in recipe.components()]
        promised = {name for transform in recipe.preprocess for name in transform.makes_side}
        hints = self.dataset.hints.as_side(self.dataset.x.shape[0]) if self.dataset.hints else {}
        side = side_columns_for(components, {**self.dataset.side, **hints}, promised)
        check_room_for_hints(self.dataset.hints, recipe.bounds.most if recipe.bounds else recipe.clusters)
        preprocessing, x = self.preprocessor.fit(recipe.preprocess)
        for name in {name for spec in components for name in spec.side_columns()} - side.keys():
            side[name] = preprocessing.side_column(name, self.dataset.x, self.dataset.side)
        copies = count_copies(x) if recipe.distinct else None
        training = self.training if copies is None else copies > 0
        training_rows = selected(x, training)
        clusters = self._fewest_clusters(recipe)
        distinct = count_distinct(training_rows, clusters)
        if distinct < clusters:
            raise InputError(f"{clusters} clusters or classes cannot come from {distinct} distinct row(s).")
        if recipe.min_size * max(2, clusters) > len(x) and recipe.min_size > 1:
            raise InputError(f"{len(x):,} rows cannot make {clusters} clusters of at least {recipe.min_size:,} rows.")
        for _, component in recipe.components():
            component.check_data(x)
        data = Prepared(x, preprocessing, clusters, self.labels, self.split, training, self.known, [], side, copies)
        if recipe.bounds is None:
            return data
        [counter] = recipe.evaluators(Counter)
        if counter.among == "codes" and pretraining_of(recipe):
            return replace(data, counts_later=True)
        return counted(recipe, data, training_rows)

    def _fewest_clusters(self, recipe: Recipe) -> int:
        if recipe.bounds:
            return recipe.bounds.fewest
        if isinstance(recipe.clusters, int):
            return recipe.clusters
        assert self.labels is not None, "only a classifier may leave the number out"
        return len(self.labels.names)


def check_room_for_hints(hints: Hints | None, clusters: int | str | None) -> None:
    """Refuse fewer clusters than the hints have classes."""
    if hints and isinstance(clusters, int) and clusters < len(hints.classes):
        names = first_few(hints.classes, 12)
        raise InputError(f"The hints name {len(hints.classes)} classes ({names}), so {clusters} clusters are too few.")


def counted(recipe: Recipe, data: Prepared, rows: np.ndarray) -> Prepared:
    """Choose the number of clusters among these training rows, or their codes."""
    assert recipe.bounds is not None
    [counter] = recipe.evaluators(Counter)
    clusters, evidence = counter.count_within(rows, recipe.bounds, random_stream(recipe.seed, "count"))
    return replace(data, clusters=clusters, sections=[evidence], counts_later=False)


def side_columns_for(
    components: Iterable[Spec], side: Mapping[str, Rows], promised: Collection[str] = ()
) -> dict[str, Rows]:
    """Return the side columns that these components read, but for those `promised` by a transform."""
    wanted = {name: spec for spec in components for name in spec.side_columns() if name not in promised}
    for name, spec in wanted.items():
        if name in Hints.columns and name not in side:
            raise InputError(f"'{spec.name}' follows hints, and the run has none. Give some with --hints FILE.")
        if name not in side:
            hint = suggest(name, side) if side else f"If the source has the option, add: --set 'data.side=[{name}]'"
            raise InputError(f"'{spec.name}' reads the side column '{name}', which the data lacks. {hint}")
    return {name: as_numbers(side[name]) for name in wanted}


def labels_of(dataset: Dataset, recipe: Recipe) -> Labels | None:
    """Return the numbered labels. A clustering goes on without those that cannot be read."""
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
    sizes = np.bincount(labels.numbers[labels.known])
    classes = [f"{name} ({size:,})" for name, size in zip(labels.names, sizes, strict=True)]
    log.info(f"Classes: {first_few(classes, 20)}")
    rng = random_stream(seed, "split")
    split = split_rows(labels, spec.validation, spec.test, dataset.test if spec.own_test else None, rng)
    known = labels.numbers[split == TRAIN]
    if spec.labelled:
        known = keep_labels(known, spec.labelled, rng)
    counts = ", ".join(f"{count:,} {name}" for name, count in zip(*np.unique(split, return_counts=True), strict=True))
    log.info(f"Split: {counts}; {np.sum(known != UNLABELLED):,} training rows have a label")
    return split, known

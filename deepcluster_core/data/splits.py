"""A classifier's training, validation and test rows."""

import numpy as np

from deepcluster_core.data.labels import UNLABELLED, Labels
from deepcluster_core.errors import InputError, suggest

TRAIN, VALIDATION, TEST = "train", "validation", "test"


def split_rows(
    labels: Labels, validation: float, test: float, own_test: np.ndarray | None, rng: np.random.Generator
) -> np.ndarray:
    """Name each row's split. Every class is divided in the same shares; rows without a label are for training."""
    split = np.full(len(labels.numbers), TRAIN, dtype="U10")
    if own_test is not None:
        split[own_test], test = TEST, 0
    for number, name in enumerate(labels.names):
        rows = rng.permutation(np.flatnonzero((labels.numbers == number) & (split == TRAIN)))
        tested, validated = (max(1, round(share * len(rows))) if share else 0 for share in (test, validation))
        if not len(rows):
            others = (other for other in labels.names if other != name)
            raise InputError(f"The class '{name}' is only among the test rows. {suggest(name, others)}")
        if tested + validated >= len(rows):
            raise InputError(
                f"The class '{name}' has {len(rows)} row(s) to divide, which leaves none for training after "
                "validation and test. Add rows to it or remove it."
            )
        split[rows[:tested]] = TEST
        split[rows[tested : tested + validated]] = VALIDATION
    return split


def keep_labels(numbers: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Hide all but `count` labels, keeping each class's share and at least one of its rows."""
    place = np.full(len(numbers), np.inf)
    classes = np.unique(numbers[numbers != UNLABELLED])
    if count < len(classes):
        raise InputError(f"'split.labelled' is {count}, but there are {len(classes)} classes.")
    for number in classes:
        rows = rng.permutation(np.flatnonzero(numbers == number))
        place[rows] = np.arange(len(rows)) / len(rows)
    kept = np.argsort(place, kind="stable")[:count]
    hidden = np.full_like(numbers, UNLABELLED)
    hidden[kept] = numbers[kept]
    return hidden

"""A classifier's training, validation and test rows."""

import logging

import numpy as np

from deepcluster_core.data.labels import UNLABELLED, Labels
from deepcluster_core.errors import InputError, first_few, suggest

log = logging.getLogger("deepcluster")

MOST_NAMED = 10
TRAIN, VALIDATION, TEST = "train", "validation", "test"


def split_rows(
    labels: Labels, validation: float, test: float, own_test: np.ndarray | None, rng: np.random.Generator
) -> np.ndarray:
    """Name each row's split. Every class is divided in the same shares; rows without a label are for training.

    A class with too few rows for all three gives them to training first, and then to validation.
    """
    split = np.full(len(labels.numbers), TRAIN, dtype="U10")
    if own_test is not None:
        split[own_test], test = TEST, 0
    short = []
    for number, name in enumerate(labels.names):
        rows = rng.permutation(np.flatnonzero((labels.numbers == number) & (split == TRAIN)))
        tested, validated = (max(1, round(share * len(rows))) if share else 0 for share in (test, validation))
        if not len(rows):
            others = (other for other in labels.names if other != name)
            raise InputError(f"The class '{name}' is only among the test rows. {suggest(name, others)}")
        if tested + validated >= len(rows):
            short.append(name)
            validated = min(validated, len(rows) - 1)
            tested = len(rows) - 1 - validated
        split[rows[:tested]] = TEST
        split[rows[tested : tested + validated]] = VALIDATION
    validated_classes = len(np.unique(labels.numbers[split == VALIDATION]))
    if validated_classes < len(labels.names) / 2:
        raise InputError(
            f"{len(labels.names) - validated_classes:,} of the {len(labels.names):,} classes have a single row, "
            "and so none to validate on. Check that the labels name classes, or add rows."
        )
    if short:
        names = first_few([f"'{name}'" for name in short], MOST_NAMED)
        advice = " To train on all the test rows too, add: --set split.test=0" if test else ""
        log.warning(f"{len(short):,} class(es) have too few rows to set their full share aside: {names}.{advice}")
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

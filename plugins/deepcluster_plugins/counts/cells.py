"""What a reader of counts returns."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from deepcluster_core import Rows

PEEKED_VALUES = 100_000


@dataclass(frozen=True)
class Cells:
    """A sparse matrix of cells x genes."""

    x: Rows
    genes: Sequence[str]
    barcodes: Sequence[str]
    annotations: Mapping[str, Callable[[], np.ndarray]] = field(default_factory=dict)
    """Functions that read what else is known of the cells."""


def are_whole(values: np.ndarray) -> bool:
    """Tell raw counts by a sample of their values."""
    some = values[:: len(values) // PEEKED_VALUES + 1]
    return bool(np.all(some == np.round(some)) and np.all(some >= 0))


def made_distinct(names: Sequence[str]) -> list[str]:
    """Number the repeats of a name as scanpy does: NAME, NAME-1, NAME-2."""
    seen, distinct = Counter[str](), []
    for name in names:
        distinct.append(f"{name}-{seen[name]}" if seen[name] else name)
        seen[name] += 1
    return distinct

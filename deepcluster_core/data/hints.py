"""What a user knows of a few rows: their classes, or which belong together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from deepcluster_core.data.rows import Rows

CLASS, PAIRS = "hint_class", "hint_pairs"


@dataclass(frozen=True)
class Hints:
    """Rows go by their positions. Components get the hints as the side columns `Hints.columns`."""

    labelled: Sequence[tuple[int, int]] = ()
    """A row, and the number of its class."""
    pairs: Sequence[tuple[int, int, bool]] = ()
    """Two rows, and whether they belong together."""
    classes: Sequence[str] = ()
    """The classes' names. Components do not get them."""

    columns = (CLASS, PAIRS)

    def as_side(self, rows: int) -> dict[str, Rows]:
        """Return each row's class or -1, and a sparse column for each pair: 1 and 1 if it is alike, else 1 and -1."""
        from scipy.sparse import csr_array

        numbers = np.full(rows, -1, np.int32)
        for row, number in self.labelled:
            numbers[row] = number
        first, second, same = np.array(self.pairs, int).reshape(-1, 3).T
        signs = np.concatenate([np.ones(len(same)), 2 * same - 1]).astype(np.float32)
        places = np.concatenate([first, second]), np.tile(np.arange(len(same)), 2)
        return {CLASS: numbers, PAIRS: csr_array((signs, places), shape=(rows, max(1, len(same))))}

    @classmethod
    def from_side(cls, side: Mapping[str, Rows]) -> Self:
        """Undo `as_side`, for all the rows or for some. A pair that has lost a row is left out."""
        labelled = [(int(row), int(side[CLASS][row])) for row in np.flatnonzero(side[CLASS] >= 0)]
        by_pair = side[PAIRS].tocsc()
        starts = by_pair.indptr[:-1][np.diff(by_pair.indptr) == 2]
        rows, signs = by_pair.indices.tolist(), by_pair.data.tolist()
        return cls(labelled, [(rows[at], rows[at + 1], signs[at] == signs[at + 1]) for at in starts])

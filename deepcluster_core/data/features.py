"""Putting new rows' named features in the order of a run's."""

import logging
from collections.abc import Sequence

import numpy as np

from deepcluster_core.data.rows import Rows
from deepcluster_core.errors import InputError, first_few

log = logging.getLogger("deepcluster")


def by_feature_names(x: Rows, names: Sequence[str], wanted: Sequence[str]) -> Rows:
    """Return a column for each of the `wanted` names. One that `x` lacks is 0, but at least half have to be there."""
    from scipy.sparse import csr_array

    if list(names) == list(wanted):
        return x
    place_of = {str(name): place for place, name in enumerate(names)}
    found = [(place_of[name], place) for place, name in enumerate(wanted) if name in place_of]
    absent = [name for name in wanted if name not in place_of]
    if len(absent) > len(found):
        raise InputError(
            f"These rows have only {len(found):,} of the run's {len(wanted):,} features. They lack "
            f"{first_few(absent, 3)}, and have {first_few(list(place_of), 3)}. Are they named in the same way?"
        )
    if absent:
        log.warning(
            f"{len(absent):,} of the run's features are not in these rows, and count as 0: {first_few(absent, 5)}"
        )
    sources, targets = np.transpose(found)
    return x @ csr_array((np.ones(len(found), np.float32), (sources, targets)), shape=(len(names), len(wanted)))

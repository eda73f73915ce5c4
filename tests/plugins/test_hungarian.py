import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepcluster_core import Labels, Outcome
from deepcluster_plugins.hungarian import Hungarian


def scores(labels, clusters):
    outcome = Outcome(None, None, np.eye(4)[list(clusters)], Labels.read(np.array(labels)), None, (), None)
    return Hungarian().scores(outcome)


@pytest.mark.parametrize("classes", [["cat", "dog", "eel"], [1, 2], [3, 10, 11, 40, 99]], ids=str)
@given(data=st.data())
def test_accuracy_is_that_of_the_best_of_all_matchings(classes, data):
    rows = data.draw(st.lists(st.tuples(st.sampled_from(classes), st.integers(0, 3)), min_size=1, max_size=30))
    matchings = itertools.permutations([*classes, None, None], 4)
    best = max(sum(names[cluster] == label for label, cluster in rows) for names in matchings)
    assert scores(*zip(*rows, strict=True))["accuracy"] == pytest.approx(best / len(rows))


def test_a_renamed_partition_is_perfect_and_rows_without_a_label_do_not_count():
    found = scores(["a", "a", "b", ""], [3, 3, 0, 1])
    assert (found["accuracy"], found["nmi"], found["ari"]) == (1, 1, 1)
    assert found["confusion"] == {"classes": ["a", "b"], "counts": [[0, 0, 0, 2], [1, 0, 0, 0]]}

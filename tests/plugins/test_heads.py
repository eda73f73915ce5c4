import itertools
from types import SimpleNamespace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from deepcluster_plugins.heads import Interval, NamedClusters
from deepcluster_plugins.heads.interval import best_cuts
from helpers import array, context, tensor


@given(st.lists(st.tuples(st.integers(0, 8), st.integers(0, 3)), min_size=1, max_size=25))
def test_no_other_cuts_get_more_rows_right(rows):
    outputs, labels = np.array(rows).T
    cuts = best_cuts(outputs, labels, 4)
    every = itertools.combinations_with_replacement(np.arange(-0.5, 9), 3)
    assert len(cuts) == 3 and (np.diff(cuts) >= 0).all()
    assert np.sum(np.searchsorted(cuts, outputs) == labels) == max(
        np.sum(np.searchsorted(c, outputs) == labels) for c in every
    )


def test_the_likeliest_class_is_the_interval_and_the_outer_ones_are_open():
    head = Interval().build(context(code_size=1))
    head.kernel.assign([1.0])
    head.bias.assign(0.0)
    head.fit(np.array([[0], [0.1], [0.3], [0.4], [0.9], [1]], "f4"), np.array([0, 0, 1, 1, 2, 2]))
    probabilities = array(head.probabilities(tensor([[-50], [0.19], [0.21], [0.64], [0.66], [50]])))
    assert probabilities.argmax(axis=1).tolist() == [0, 0, 1, 1, 2, 2]
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, rtol=1e-6)


def test_clusters_take_their_majoritys_name_and_an_unseen_one_the_commonest():
    head = NamedClusters().build(context(prior=SimpleNamespace(probabilities=tensor)))
    head.fit(np.eye(3)[[0, 0, 0, 1, 1, 1]], np.array([1, 1, 2, 2, 2, 0]))
    np.testing.assert_allclose(array(head.probabilities([[0.5, 0.3, 0.2]])), [[0, 0.5, 0.5]], atol=1e-3)

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from deepcluster_core.toolkit import Ties, indicator, links_between, means_of, normalised_cut, renumber

GROUPS = np.arange(12) % 4


def symmetric(seed):
    weights = np.random.default_rng(seed).random((12, 12))
    return weights + weights.T


def ties_of(weights, members):
    return weights[members][:, members].sum(), weights[members].sum()


@given(st.integers(0, 1_000))
def test_the_cut_equals_plain_loops_and_counts_an_empty_group_as_1(seed):
    weights = np.random.default_rng(seed).random((12, 12))
    expected = sum(weights[g == GROUPS][:, g != GROUPS].sum() / weights[g == GROUPS].sum() for g in range(4))
    assert normalised_cut(sparse.csr_array(weights), GROUPS) == pytest.approx(expected)
    assert normalised_cut(sparse.csr_array(weights), GROUPS, count=6) == pytest.approx(expected + 2)


@given(st.integers(0, 1_000))
def test_joining_and_leaving_give_the_ties_of_the_new_groups(seed):
    weights = symmetric(seed)
    between = links_between(sparse.csr_array(weights), GROUPS).toarray()
    ties = Ties.of(between)
    union = ties[1].joined(ties[3], between[1, 3])
    rest = union.without(ties[3], between[1, 3])
    assert (union.inner, union.volume) == pytest.approx(ties_of(weights, GROUPS % 2 == 1))
    assert (rest.inner, rest.volume) == pytest.approx(ties_of(weights, GROUPS == 1))


def test_groups_are_renumbered_indicated_and_averaged():
    groups = renumber(np.array([7, 2, 7, 40]))
    assert groups.tolist() == [1, 0, 1, 2]
    assert np.array_equal(indicator(groups).toarray(), np.eye(3)[groups])
    assert means_of(np.array([[1.0], [5], [3], [9]]), groups).ravel().tolist() == [5, 2, 9]

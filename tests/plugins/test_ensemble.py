import itertools

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from deepcluster_plugins.ensemble import Ensemble, align


def vote(partitions, count):
    return Ensemble().combine([np.eye(count)[one] for one in partitions], {"orders": align(partitions, count)})


@given(st.integers(0, 10_000), st.integers(2, 8), st.integers(2, 6))
def test_relabelled_copies_give_the_first_with_full_confidence(seed, count, copies):
    rng = np.random.default_rng(seed)
    first = rng.integers(count, size=20)
    votes = vote([first, *(rng.permutation(count)[first] for _ in range(copies))], count)
    np.testing.assert_allclose(votes, np.eye(count)[first], atol=1e-12)


@given(st.integers(0, 10_000), st.integers(2, 4))
def test_no_other_permutation_of_any_repeat_agrees_better_with_the_rest(seed, count):
    partitions = list(np.random.default_rng(seed).integers(count, size=(4, 15)))
    aligned = [np.eye(count)[one][:, order] for one, order in zip(partitions, align(partitions, count), strict=True)]
    for own in aligned:
        rest = sum(aligned) - own
        assert (rest * own).sum() == max((rest * own[:, order]).sum() for order in itertools.permutations(range(count)))


def test_voting_corrects_independent_errors_and_the_confidence_is_the_share_that_agree():
    rng = np.random.default_rng(0)
    truth = rng.integers(4, size=500)
    noisy = [np.where(rng.random(500) < 0.25, rng.integers(4, size=500), truth) for _ in range(7)]
    votes = vote([noisy[0], *(rng.permutation(4)[one] for one in noisy[1:])], 4)
    assert np.mean(votes.argmax(axis=1) == truth) > 0.98
    np.testing.assert_allclose(votes, np.mean([np.eye(4)[one] for one in noisy], axis=0), atol=1e-9)


def test_a_tie_goes_to_the_surer_repeat():
    votes = Ensemble().combine([np.array([[0.6, 0.4]]), np.array([[0.1, 0.9]])], {"orders": np.array([[0, 1]] * 2)})
    assert votes.argmax() == 1 and round(votes.max(), 6) == 0.5

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepcluster_core import InputError, Labels
from deepcluster_core.data.splits import keep_labels, split_rows


@pytest.mark.parametrize(
    ("values", "names", "numbers"),
    [
        ([10, 2, 2], ["2", "10"], [1, 0, 0]),
        ([1.0, np.nan, 3.0], ["1", "3"], [0, -1, 1]),
        (["007", "", "Été"], ["007", "Été"], [0, -1, 1]),
        ([b"a", b"b"], ["a", "b"], [0, 1]),
        ([-1, 1], ["-1", "1"], [0, 1]),
        ([-2, -1, 0, 1], ["-2", "-1", "0", "1"], [0, 1, 2, 3]),
        ([-1, 0, 1, 2], ["0", "1", "2"], [-1, 0, 1, 2]),
    ],
)
def test_names_are_the_users_own(values, names, numbers):
    labels = Labels.read(np.array(values))
    assert (labels.names, labels.numbers.tolist()) == (names, numbers)


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA, ""], ids=repr)
@pytest.mark.parametrize("container", [list, pd.Series, lambda cells: np.array(cells, object)])
def test_any_gap_among_words_is_a_row_without_a_label(gap, container):
    labels = Labels.read(container(["dog", gap, "cat"]))
    assert (labels.names, labels.numbers.tolist()) == (["cat", "dog"], [1, -1, 0])


def test_numbers_with_a_gap_still_sort_as_numbers():
    assert Labels.read([10, None, 2]).names == ["2", "10"]


def test_an_ambiguous_minus_one_is_refused_until_the_recipe_decides():
    values = np.array([-1, 0, 1])
    with pytest.raises(InputError, match="minus_one"):
        Labels.read(values)
    assert Labels.read(values, "class").names == ["-1", "0", "1"]
    assert Labels.read(values, "unlabelled").names == ["0", "1"]


def labels_of(sizes, unlabelled=0):
    return Labels(np.repeat([*range(len(sizes)), -1], [*sizes, unlabelled]), [f"c{n}" for n in range(len(sizes))])


@given(st.lists(st.integers(3, 200), min_size=2, max_size=6), st.integers(0, 20), st.integers(0, 99))
def test_every_class_is_divided_70_10_20(sizes, unlabelled, seed):
    labels = labels_of(sizes, unlabelled)
    split = split_rows(labels, 0.1, 0.2, None, np.random.default_rng(seed))
    assert set(split[~labels.known]) <= {"train"}
    for number, size in enumerate(sizes):
        for name, share in ("train", 0.7), ("validation", 0.1), ("test", 0.2):
            count = np.sum(split[labels.numbers == number] == name)
            assert count >= 1 and abs(count - share * size) <= 1.2


def test_a_data_sets_own_test_rows_are_kept():
    own = np.arange(100) % 4 == 0
    assert ((split_rows(labels_of([50, 50]), 0.1, 0.2, own, np.random.default_rng(0)) == "test") == own).all()


def test_a_class_too_small_to_divide_is_trained_on_and_named(monkeypatch):
    warnings = []
    monkeypatch.setattr("deepcluster_core.data.splits.log.warning", warnings.append)
    labels = labels_of([50, 2, 1])
    split = split_rows(labels, 0.1, 0.2, None, np.random.default_rng(0))
    assert [sorted(split[labels.numbers == number]) for number in (1, 2)] == [["train", "validation"], ["train"]]
    assert "'c1', 'c2'" in warnings[0] and "split.test=0" in warnings[0]


def test_labels_that_are_mostly_unique_are_refused():
    with pytest.raises(InputError, match="3 of the 4 classes have a single row"):
        split_rows(labels_of([2, 1, 1, 1]), 0.1, 0.2, None, np.random.default_rng(0))


def test_kept_labels_are_in_proportion():
    numbers = labels_of([600, 300, 100], 50).numbers
    kept = keep_labels(numbers, 100, np.random.default_rng(0))
    assert np.bincount(kept[kept >= 0]).tolist() == [60, 30, 10]
    assert (kept[kept >= 0] == numbers[kept >= 0]).all()

"""Confidence, stability, outlier scores and drift."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import make_blobs

from deepcluster_core import DeepClusterer, load_run
from deepcluster_core.model.clusters import ClusterMap
from deepcluster_core.warnings import noted_warnings
from helpers import blobs, fit


def people(rows, seed):
    rng = np.random.default_rng(seed)
    group = rng.choice(3, rows, p=[0.2, 0.5, 0.3])
    income, city = rng.lognormal(10 + 0.7 * group, 0.4), rng.choice(["Oslo", "Lima"], rows)
    return pd.DataFrame({"age": rng.normal(25 + 15 * group, 6), "income": income, "city": city}), group


@pytest.fixture(scope="module")
def model():
    table, _ = people(2_000, 0)
    table.loc[:1, "age"], table.loc[2, "income"], table.loc[3:5] = 400, -1e7, np.nan
    return DeepClusterer(3).fit(table), table


def test_absurd_and_empty_rows_are_outliers_with_little_confidence(model):
    fitted, table = model
    with noted_warnings() as warnings:
        result = fitted.result(table)
    assert result.outlier[:6].min() >= 0.99 and result.confidence[:6].max() < 0.5
    assert len(warnings) == 1 and "3 row(s) have no value" in warnings[0]


def test_fresh_ordinary_rows_are_seldom_outliers_and_get_no_warning(model):
    with noted_warnings() as warnings:
        outlier = model[0].result(people(2_000, 1)[0]).outlier
    assert np.mean(outlier >= 0.99) <= 0.02 and abs(np.median(outlier) - 0.5) < 0.05 and not warnings


def test_confidence_is_near_the_accuracy_and_tells_right_rows_from_wrong(model):
    table, group = people(2_000, 1)
    result = model[0].result(table)
    right = pd.crosstab(result.cluster, group).idxmax(axis=1).to_numpy()[result.cluster] == group
    surer = result.confidence > np.median(result.confidence)
    assert abs(result.confidence.mean() - right.mean()) < 0.1 and right[surer].mean() > right[~surer].mean() + 0.1
    np.testing.assert_allclose(result.probabilities.sum(axis=1), 1, atol=1e-5)


@pytest.mark.parametrize(
    ("column", "change"),
    [
        ("age", lambda table: table.age + 12),
        ("age", lambda table: table.age.mask(table.index % 8 == 0, 400)),
        ("income", lambda table: table.income.mask(table.index % 2 == 0)),
        ("city", lambda table: "Oslo"),
    ],
)
def test_a_column_that_has_drifted_is_named(model, column, change):
    with noted_warnings() as warnings:
        model[0].predict(people(300, 2)[0].assign(**{column: change}))
    assert [name for name in ("age", "income", "city") if f"'{name}'" in warnings[-1]] == [column]


def test_a_row_gets_one_answer_alone_in_a_batch_and_after_saving(model):
    fitted, table = model
    fitted.save("run")
    together, alone = fitted.result(table), load_run("run").result(table[9:10])
    np.testing.assert_allclose(alone.probabilities, together.probabilities[9:10], atol=1e-6)
    assert alone.outlier[0] == together.outlier[9] and (together.cluster == fitted.labels_).all()


def test_a_cluster_that_stands_apart_is_stable_and_the_halves_of_a_blob_are_not():
    x, y = make_blobs([300, 200], centers=[[0] * 5, [9] * 5], random_state=0)
    np.savez("x.npz", x=x, y=y)
    run = fit("x.npz", "-k", 3)
    stability, apart = run.metrics["stability"], int(run.clusters[np.argmax(y == 1)])
    assert stability.pop(apart) > 0.85 > min(stability) and "stability" in run.output
    assert run.metrics["largest_class"] == 0.6 and run.metrics["sizes"] == sorted(run.metrics["sizes"], reverse=True)
    assert list(run.assignments[0]) == ["id", "cluster", "confidence", "outlier", "name"]


def test_a_network_does_not_hide_an_absurd_row(finished):
    rows = blobs()[0][:3] * [[1], [50], [1]]
    assert (load_run(finished.folder).result(rows).outlier >= 0.99).tolist() == [False, True, False]


def test_blank_and_huge_embeddings_are_outliers():
    x = make_blobs(500, 64, centers=3, random_state=0)[0]
    assert DeepClusterer(3).fit(x).result(x[:2] * [[0], [30]]).outlier.min() >= 0.99


@given(st.integers(0, 1_000), st.integers(1, 12))
def test_clusters_fall_in_size_and_small_ones_join_others(seed, smallest):
    components = np.random.default_rng(seed).dirichlet([3, 1, 2, 0.5, 1], size=60)
    sizes = np.bincount(ClusterMap.by_size(components, smallest).probabilities(components).argmax(axis=1))
    assert (np.diff(sizes) <= 0).all() and (sizes.min() >= smallest or len(sizes) == 2)

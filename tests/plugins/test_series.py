"""Time series: the files, and clusters by shape."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepcluster_core import DeepClusterer
from deepcluster_core.toolkit import regular_series
from deepcluster_plugins.series import RandomKernels, Series, StandardiseSeries
from helpers import Run, cli, fit, table

STEPS = 60


def curves(rows=90):
    """A bump, a dip or a burst of waves, at any time, level and size."""
    rng, shapes = np.random.default_rng(0), np.arange(rows) % 3
    time = np.arange(STEPS) - rng.uniform(15, 45, (rows, 1))
    bump = np.exp(-((time / 5) ** 2))
    x = np.choose(shapes[:, None], [bump, -bump, bump * np.sin(1.5 * time)]) + rng.normal(0, 0.02, time.shape)
    return (x * rng.uniform(1, 10, (rows, 1)) + rng.uniform(0, 50, (rows, 1))).round(3), shapes


X, SHAPES = curves()


def test_every_form_of_file_gives_the_same_series():
    np.save("x.npy", X)
    pd.DataFrame(X).add_prefix("h").rename_axis("meter").to_csv("wide.csv")
    long = pd.DataFrame(
        {"meter": np.repeat(range(len(X)), STEPS), "time": np.tile(range(STEPS), len(X)), "kw": X.ravel()}
    )
    long.sort_values(["meter", "time"], ascending=[True, False]).to_csv("long.csv", index=False)
    np.savetxt("Some_TRAIN.tsv", np.column_stack([SHAPES, X]), delimiter="\t")
    lines = [f"{','.join(map(str, row))}:{shape}" for row, shape in zip(X, SHAPES, strict=True)]
    Path("some.ts").write_text("\n".join(["@classLabel true 0 1 2", "@data", *lines]))
    sources = [Series(path=path) for path in ("x.npy", "Some_TRAIN.tsv", "some.ts")]
    for source in *sources, Series(path="wide.csv", id="meter"), Series(path="long.csv", id="meter"):
        np.testing.assert_allclose(source.load().x[..., 0], X, rtol=1e-6)


@given(st.lists(st.integers(4, 40), min_size=1, max_size=5), st.integers(1, 2))
def test_a_straight_line_stays_one_whatever_its_length_gap_and_padding(lengths, gap):
    lines = [np.r_[np.linspace(0, 1, length), np.nan] for length in lengths]
    for line in lines:
        line[gap] = np.nan
    x = regular_series(lines)
    assert x.shape == (len(lengths), int(np.median(lengths)), 1)
    np.testing.assert_allclose(x[..., 0] - np.linspace(0, 1, x.shape[1]), 0, atol=1e-6)


def test_a_kernel_s_first_feature_is_the_peak_of_its_correlation():
    transform = RandomKernels(kernels=1, scales=1)
    state = transform.fit(X, None)
    peaks = [np.correlate(row, state["filters"].ravel(), "same").max() for row in X]
    np.testing.assert_allclose(transform.apply(X, state)[:, 0], peaks, atol=1e-3)


def test_fit_goes_by_shape_and_predicts_series_of_another_length():
    np.savez("x.npz", x=X, y=SHAPES)
    run = fit("x.npz", "--kind=series", "-k3")
    assert run.metrics["accuracy"] == 1
    np.save("finer.npy", np.repeat(X, 2, axis=1))
    assert cli("predict", run.folder, "finer.npy").exit_code == 0
    assert [line["cluster"] for line in table("predictions.csv")] == run.clusters


def test_the_estimator_takes_a_list_of_unequal_series():
    series = [row[: STEPS - number % 5] for number, row in enumerate(X)]
    model = DeepClusterer(3, kind="series").fit(series)
    assert len(set(zip(model.labels_, SHAPES, strict=True))) == 3
    assert np.array_equal(model.predict(series[:4]), model.labels_[:4])


def test_the_convolutional_recipe_finds_the_shapes():
    np.savez("x.npz", x=X, y=SHAPES)
    done = cli("run", "contrastive_series", "--data=x.npz", "-k3", "--set=stages.pretrain.min_steps=100", "--out=run")
    assert done.exit_code == 0, done.output
    assert Run(Path("run")).metrics["accuracy"] >= 0.95


@pytest.mark.parametrize(
    ("text", "cause"),
    [("1,2,3,4", "no line '@data'"), ("@data\n1,2,x,4", "line 2"), ("@data\n1,2,3\n1,2,3:4,5,6", "2 channel(s)")],
)
def test_a_bad_file_is_refused_with_the_cause(text, cause):
    Path("bad.ts").write_text(text)
    done = cli("fit", "bad.ts", "-k2")
    assert done.exit_code == 2 and cause in " ".join(done.output.split())


def test_a_wide_table_s_steps_are_matched_by_name_and_a_label_is_never_one():
    wide = pd.DataFrame(X).add_prefix("h").assign(shape=100 * SHAPES)
    wide.to_csv("wide.csv", index=False)
    assert "'shape' holds numbers" in cli("fit", "wide.csv", "--kind=series", "-k3").output
    run = fit("wide.csv", "--kind=series", "-k3", "--label=shape")
    turned = wide.iloc[:, ::-1]
    turned.assign(name=range(len(X))).to_csv("turned.csv", index=False)
    assert cli("predict", run.folder, "turned.csv", "--id=name").exit_code == 0
    assert [line["cluster"] for line in table("predictions.csv")] == run.clusters
    model = DeepClusterer(3, kind="series").fit(wide, side=["shape"])
    assert model.predictor_.layout.shape == (STEPS, 1)
    assert np.array_equal(model.predict(turned), model.labels_)


def test_an_ambiguous_layout_is_refused():
    pd.DataFrame(X).add_prefix("h").assign(meter=SHAPES).to_csv("days.csv", index=False)
    assert "The ids repeat" in cli("fit", "days.csv", "--kind=series", "--id=meter", "-k2").output
    np.save("x.npy", np.column_stack([SHAPES, X]))
    np.save("short.npy", X[:, ::2])
    run = fit("x.npy", "--kind=series", "--label=0", "-k3")
    assert "differ in length" in cli("predict", run.folder, "short.npy").output
    assert cli("predict", run.folder, "short.npy", "--set=data.label=null").exit_code == 0


def test_a_constant_channel_adds_nothing():
    x = np.stack([X, X[:, :1].repeat(STEPS, axis=1)], axis=2)
    assert not StandardiseSeries().apply(x, StandardiseSeries().fit(x, None))[..., 1].any()


def test_text_among_the_values_is_a_gap_and_is_named(caplog):
    Path("x.csv").write_text("h0,h1,h2,h3\n1,broken,3,4\n4,3,2,1\n5,6,7,8\n")
    assert Series(path="x.csv").load().x[0, :, 0].tolist() == [1, 2, 3, 4]
    assert "They are in: h1" in caplog.text

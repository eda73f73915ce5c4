import mmap
import tracemalloc
from collections import namedtuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deepcluster_core import collected, load_run
from deepcluster_core.data import rows, spilling
from deepcluster_core.training import step
from helpers import CLASSIFIER, CLUSTERING, blobs, cli, run, table

NEIGHBOURS = "stages.cluster.updates.autoencoder.losses.neighbour_contrast=1"


def stream_everything(patch):
    patch.setattr(spilling, "MEMORY_BYTES", 0)
    patch.setattr(spilling, "SMALL_BYTES", 0)
    patch.setattr(step, "RESIDENT_BYTES", 0)


@given(st.lists(st.integers(1, 9), min_size=1, max_size=6), st.integers(0, 5), st.booleans())
def test_collected_parts_are_their_concatenation(sizes, spare, on_disk):
    parts = [np.random.default_rng(size).random((3, size)).T for size in sizes]
    with pytest.MonkeyPatch.context() as patch:
        if on_disk:
            stream_everything(patch)
        joined = collected(iter(parts), sum(sizes) + spare)
    assert np.array_equal(joined, np.concatenate(parts)) and isinstance(joined.base, mmap.mmap) == on_disk


def test_many_arrays_share_one_budget_and_free_it(monkeypatch):
    part = np.zeros((2**19, 1))
    monkeypatch.setattr(spilling, "_in_memory", type(spilling._in_memory)())
    monkeypatch.setattr(spilling, "MEMORY_BYTES", 4 * part.nbytes)
    for _ in range(2):
        alive = [collected([part], len(part)) for _ in range(5)]
        assert [isinstance(one.base, mmap.mmap) for one in alive] == [False, False, False, True, True]
        alive.clear()


def test_too_little_temporary_space_is_reported_after_the_first_part(monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: namedtuple("Usage", "free")(10**9))
    parts = iter([np.zeros((1, 1_000))] * 2)
    with pytest.raises(OSError, match=r"8\.0 GB .* TMPDIR"):
        collected(parts, 10**6)
    assert len(list(parts)) == 1


@pytest.mark.parametrize(
    ("text", "settings"),
    [(CLUSTERING, [NEIGHBOURS]), (CLASSIFIER, ["split.labelled=100"])],
    ids=["clustering", "classifier"],
)
def test_streamed_rows_give_the_result_of_resident_ones(tmp_path, monkeypatch, text, settings):
    resident = run(tmp_path, text, *blobs(), *settings)
    stream_everything(monkeypatch)
    streamed = run(tmp_path, text, *blobs(), *settings)
    np.testing.assert_allclose(*(np.load(one.folder / "embeddings.npy") for one in (streamed, resident)), atol=1e-3)


@pytest.mark.parametrize("units", [1, np.geomspace(1, 1e4, 128)], ids=["embeddings", "table"])
def test_no_step_of_fit_or_predict_holds_all_the_rows(monkeypatch, units):
    rng = np.random.default_rng(0)
    groups = rng.integers(2, size=80_000)
    x = ((rng.normal(size=(len(groups), 128)) + 3 * groups[:, None]) * units).astype("f4")
    np.save("small.npy", x[:200])
    np.save("large.npy", x)
    assert cli("fit", "small.npy", "-k2", "--out=warm").exit_code == 0  # imports would count too
    stream_everything(monkeypatch)
    monkeypatch.setattr(rows, "CHUNK_VALUES", 2**17)
    monkeypatch.setattr("deepcluster_core.toolkit.axes.FITTED_VALUES", 2_000)
    monkeypatch.setattr("deepcluster_plugins.adaptive.consensus.START_ROWS", 2_000)
    monkeypatch.setattr("deepcluster_plugins.adaptive.voting.PANEL_ROWS", 500)
    monkeypatch.setattr("deepcluster_core.model.outliers.MOST_ROWS", 2_000)
    monkeypatch.setattr("deepcluster_plugins.profiles.traits.PROFILED_ROWS", 2_000)
    monkeypatch.setattr("deepcluster_core.toolkit.members.RANKED_ROWS", 2_000)
    monkeypatch.setattr("deepcluster_plugins.baseline.JUDGED_ROWS", 200)
    brief = "--set=evaluate=[{use: code_space, rows: 50}]", "--set=model.prior.shapes=0"
    tracemalloc.start()
    try:
        assert cli("fit", "large.npy", "-k2", "--out=run", *brief).exit_code == 0
        assigned = load_run("run").predict(np.load("large.npy", mmap_mode="r"))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 0.8 * x.nbytes and np.mean(assigned == groups) in {0, 1}
    assert [int(line["cluster"]) for line in table("run/assignments.csv")] == assigned.tolist()

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.metrics import pairwise_distances, silhouette_score

from deepcluster_core import Bounds
from deepcluster_core.warnings import noted_warnings
from deepcluster_plugins.counting import Separation, SilhouetteGap
from deepcluster_plugins.counting.trials import silhouette
from helpers import CLUSTERING, blobs, cli, fit, run

RNG = np.random.default_rng(0)
SIX = make_blobs(300, 5, centers=6, cluster_std=0.5, random_state=1)[0]


def counted(x, seed=0, **bounds):
    count, evidence = Separation().count_within(x, Bounds(**bounds), np.random.default_rng(seed))
    assert evidence.metrics["count"]["chosen"] == count
    return evidence.metrics["count"]


def test_the_silhouette_is_scikit_learns():
    groups = np.append(RNG.integers(4, size=len(SIX) - 1), 4)
    assert silhouette(pairwise_distances(SIX), groups) == pytest.approx(silhouette_score(SIX, groups), abs=1e-6)


@pytest.mark.parametrize(
    ("x", "wanted"),
    [
        (make_blobs(800, 30, centers=40, cluster_std=2, random_state=0)[0], 40),
        (make_blobs(180, centers=[[0, 0], [9, 0], [0, 9], [300, 300], [315, 300], [300, 315]], random_state=0)[0], 6),
        (
            np.column_stack(
                [
                    make_blobs(300, centers=[[-1.2], [0], [1.2]], cluster_std=0.1, random_state=0)[0],
                    RNG.integers(2, size=300) * 0.7,
                ]
            ),
            3,
        ),
        (make_moons(800, noise=0.05, random_state=0)[0], 2),
        (make_circles(800, noise=0.04, factor=0.5, random_state=0)[0], 2),
    ],
    ids=["forty", "near and far", "beside a flag", "moons", "rings"],
)
def test_clear_clusters_are_counted(x, wanted):
    found = counted(x)
    assert found["chosen"] == pytest.approx(wanted, rel=0.05)
    assert not found["weak"] and len(found["runners_up"]) == 3


@pytest.mark.parametrize(
    "x",
    [
        RNG.normal(size=(400, 6)),
        RNG.random((400, 3)),
        np.repeat(RNG.normal(size=(20, 3)), 10, axis=0),
        np.eye(3)[RNG.integers(3, size=(300, 3))].reshape(300, 9),
    ],
    ids=["normal", "uniform", "copies", "categories"],
)
def test_noise_is_called_so(x):
    with noted_warnings() as warnings:
        assert counted(x)["weak"] and "no clear clusters" in warnings[0]


def test_it_does_not_settle_for_splitting_off_a_handful():
    assert counted(np.vstack([SIX, [[400] * 5] * 2]))["chosen"] >= 6


def test_the_seed_does_not_change_the_number():
    x = make_blobs(300, centers=5, cluster_std=2.5, random_state=0)[0]
    assert counted(x, seed=1) == counted(x, seed=2)


def test_a_range_is_kept_and_its_limit_is_named():
    with noted_warnings() as warnings:
        assert counted(SIX, fewest=2, most=5)["chosen"] == 5 and "reached its limit of 5" in warnings[0]
    assert counted(SIX, fewest=8, most=12)["chosen"] in range(8, 13)
    assert SilhouetteGap().count_within(SIX, Bounds(2, 4), RNG)[0] == 4


def test_a_range_and_a_least_size_on_the_command_line():
    x = make_blobs([200, 150, 100, 25], centers=20 * np.eye(4), random_state=0)[0]
    pd.DataFrame(x).add_prefix("x").to_csv("x.csv", index=False)
    quick = "--set", "report=false"
    assert fit("x.csv", "-k", "3..6", *quick).metrics["sizes"] == [200, 150, 100, 25]
    for count in "auto", 4:
        sizes = fit("x.csv", "-k", count, "--min-size", 50, *quick).metrics["sizes"]
        assert len(sizes) == 3 and min(sizes) >= 50
    for options, message in (["-k", "6..3"], "has to rise"), (["-k", 3, "--min-size", 200], "cannot make"):
        refused = cli("fit", "x.csv", *options)
        assert refused.exit_code == 2 and message in refused.output


def test_a_network_is_pretrained_once_and_its_codes_are_counted(tmp_path, monkeypatch):
    seen, count_within = [], Separation.count_within
    monkeypatch.setattr(
        Separation, "count_within", lambda self, x, *rest: seen.append(x) or count_within(self, x, *rest)
    )
    result = run(tmp_path, CLUSTERING, *blobs(), "clusters=auto")
    epochs = [line["epoch"] for line in result.history if line["stage"] == "pretrain"]
    assert seen[0].shape == np.load(result.folder / "embeddings.npy").shape != blobs()[0].shape
    assert result.metrics["accuracy"] == 1 and len(epochs) == len(set(epochs)) > 0

import numpy as np
import pytest
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score

from deepcluster_core.toolkit import by_graph, by_kmeans


def test_the_graph_start_finds_shapes_that_k_means_cuts_wrongly():
    z, y = make_moons(600, noise=0.06, random_state=0)
    assert adjusted_rand_score(y, by_graph(z, 2, 8, np.random.default_rng(0))) > 0.98
    assert adjusted_rand_score(y, by_kmeans(z, 2, 8, np.random.default_rng(0))) < 0.5


@pytest.mark.parametrize("sizes", [[2000, 50, 50], [300, 30, 10], [3, 3, 3]], ids=str)
@pytest.mark.parametrize("dimensions", [2, 10])
def test_small_clusters_survive_the_start(sizes, dimensions):
    z, y = make_blobs(sizes, centers=12 * np.eye(3, dimensions), random_state=0)
    assert adjusted_rand_score(y, by_graph(z, 3, 8, np.random.default_rng(0))) == 1


def strand_and_pair(gap, rng):
    """A long cluster with a thin waist, and two round ones whose centres are `gap` deviations apart."""
    along = rng.uniform(-30, 30, 1_500)
    along = along[rng.random(1_500) < np.where(abs(along) < 3, 0.25, 1)]
    strand = rng.normal(size=(len(along), 2)) + np.column_stack([along, np.full(len(along), 30)])
    pair = [rng.normal(size=(1_400, 2)) + np.array([centre, 0]) for centre in (0, gap)]
    return np.vstack([strand, *pair]), np.repeat([0, 1, 2], [len(strand), 1_400, 1_400])


@pytest.mark.parametrize("seed", range(4))
def test_the_start_parts_two_clusters_that_touch_and_does_not_halve_a_long_one(seed):
    z, y = strand_and_pair(4, rng := np.random.default_rng(seed))
    assert adjusted_rand_score(y, by_graph(z, 3, 8, rng)) > 0.9


def test_the_start_keeps_uneven_clusters_that_touch():
    z, y = make_blobs([2000, 200], centers=[[0, 0], [5.5, 0]], random_state=0)
    assert adjusted_rand_score(y, by_graph(z, 2, 8, np.random.default_rng(0))) > 0.9

import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.neighbors import NearestNeighbors, kneighbors_graph

from deepcluster_core.toolkit.neighbours import EXACT_ROWS, draw_neighbour, link_matrix, nearest


@pytest.mark.parametrize(("rows", "recall"), [(300, 0.999), (EXACT_ROWS + 2_000, 0.97)])
def test_the_neighbours_are_scikit_learns(rows, recall):
    points = make_blobs(rows, n_features=8, centers=10, random_state=0)[0].astype("f4") + 1_000
    distances, indices = nearest(points, 5, np.random.default_rng(0))
    exact, theirs = NearestNeighbors(n_neighbors=5).fit(points.astype(float)).kneighbors()
    assert np.mean(indices == theirs) >= recall
    np.testing.assert_allclose(distances[indices == theirs], exact[indices == theirs] ** 2, atol=1e-3)


def test_a_row_with_many_copies_is_not_its_own_neighbour():
    indices = nearest(np.ones((30, 2)), 3, np.random.default_rng(0))[1]
    assert indices.min() >= 0 and (indices != np.arange(30)[:, None]).all()


def test_the_exact_graph_equals_plain_loops_and_scikit_learns_matrix():
    points = np.random.default_rng(0).normal(size=(40, 3))
    squares = np.array([[np.sum((a - b) ** 2) for b in points] for a in points])
    distances, near = nearest(points, 4)
    assert np.array_equal(near, squares.argsort(axis=1)[:, 1:5])
    assert np.array_equal(link_matrix(near).toarray(), kneighbors_graph(points, 4).toarray())
    np.testing.assert_allclose(link_matrix(near, distances).toarray(), squares * link_matrix(near).toarray())


def test_each_neighbour_is_drawn_equally_often():
    drawn = draw_neighbour(np.tile([3, 5, 9], (6_000, 1)), np.random.default_rng(0))
    values, counts = np.unique(drawn, return_counts=True)
    assert values.tolist() == [3, 5, 9] and counts.min() > 1_850

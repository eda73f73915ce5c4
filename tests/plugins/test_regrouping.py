import numpy as np
import pytest
from scipy import ndimage
from sklearn.datasets import make_blobs

from deepcluster_plugins.edges import Edges
from deepcluster_plugins.neighbours import Nearest
from deepcluster_plugins.regrouping import Regroup
from deepcluster_plugins.regrouping.moves import regrouped
from deepcluster_plugins.upright import Upright
from helpers import array, batch, context, survey


def near(x):
    return Nearest(count=7, metric="euclidean").neighbours(x, None, np.random.default_rng(0))


@pytest.mark.parametrize("seed", range(3))
def test_a_tight_group_joins_the_cluster_that_its_few_outer_links_lead_to(seed):
    x, blob = make_blobs([900, 900, 120], centers=[[0, 0], [14, 0], [3.5, 0]], cluster_std=[1, 1, 0.4], random_state=0)
    links, wrong = near(x), np.minimum(blob, 1)
    assert np.mean(blob[links[blob == 2]] == 2) > 0.95  # so no row would move by itself
    assert np.array_equal(regrouped(wrong, links, np.random.default_rng(seed)), blob == 1)


@pytest.mark.parametrize("sizes", [[2_000, 200, 20], [12, 12, 12]], ids=str)
def test_right_clusters_of_any_size_stay_and_stray_rows_return(sizes):
    x, y = make_blobs(sizes, centers=10 * np.eye(3), random_state=0)
    strays = np.where(np.arange(len(y)) % 40 == 0, (y + 1) % 3, y)
    assert np.array_equal(regrouped(strays, near(x), np.random.default_rng(0)), y)


class Given:
    """A prior whose probabilities are the codes."""

    def probabilities(self, z):
        return z


MODEL = context(encoder=lambda x: x, prior=Given()).model


@pytest.mark.parametrize(("leniency", "expected"), [(0, -np.log([0.64, 0.04])), (0.5, [0.4, 1.6]), (1, [0.36, 0.96])])
def test_the_loss_is_its_formula(leniency, expected):
    rows = batch([[0.64, 0.36], [0.96, 0.04]], **{"regroup.cluster": [0, 1]})
    np.testing.assert_allclose(array(Regroup(leniency=leniency).values(MODEL, rows)), expected, rtol=1e-5)


def test_a_cluster_that_its_neighbours_would_swallow_keeps_its_rows():
    assigned = np.repeat([0, 1, 2], [60, 60, 2])
    x = np.eye(3)[assigned] + np.random.default_rng(0).normal(0, 0.01, (122, 3))
    columns = Regroup().refresh(survey(x, MODEL))
    assert 2 not in regrouped(assigned, columns["regroup.near"], np.random.default_rng(0))
    assert np.array_equal(columns["regroup.cluster"], assigned)


def test_images_without_edges_are_linked_by_their_hue_or_at_least_without_an_error():
    rng, hue = np.random.default_rng(0), np.arange(90) % 3
    swatches = np.ones((90, 12, 16, 3)) * (np.eye(3)[hue] + 0.2 * rng.random((90, 3)))[:, None, None]
    graph = Nearest(features=[Upright(), Edges()])
    assert (hue[graph.neighbours(swatches, None, rng)] == hue[:, None]).all()
    assert graph.neighbours(swatches[..., 0], None, rng).shape == (90, 5)


def test_edges_fall_in_the_cells_and_the_direction_that_they_have():
    image = np.zeros((1, 28, 28))
    image[:, :, 6:] = 1  # brighter to the right, in the second of seven columns
    squares = Edges().apply(image, {}).reshape(8, 7, 7) ** 2
    assert squares[0].sum() == pytest.approx(1, abs=1e-4) and (squares[0].argmax(axis=1) == 1).all()
    turned = Edges().apply(image.transpose(0, 2, 1), {}).reshape(8, 7, 7) ** 2
    np.testing.assert_allclose(turned[2], squares[0].T, atol=1e-5)
    np.testing.assert_allclose(Edges().apply(5 * image + 3, {}), Edges().apply(image, {}), atol=1e-3)


@pytest.mark.parametrize("paper", [0, 1])
def test_a_slanted_stroke_off_the_middle_comes_out_upright(paper):
    stroke = np.zeros((32, 32))
    stroke[8:24, 14:18] = 1
    stroke = ndimage.gaussian_filter(stroke, 1)
    slanted = ndimage.affine_transform(stroke, [[1, 0, 2], [0.4, 1, -9]], order=1)
    restored, blank = Upright().apply(np.abs(paper - np.stack([slanted, 0 * stroke])), {})
    assert np.abs(restored - np.abs(paper - stroke)).max() < 0.08 < 0.8 < np.abs(slanted - stroke).max()
    assert (blank == paper).all()

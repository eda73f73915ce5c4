import numpy as np
import pytest
from sklearn.feature_selection import SelectKBest
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from deepcluster_plugins.scaling import CommonScale, Standardise, UnitRange
from deepcluster_plugins.selection import SelectFeatures

RNG = np.random.default_rng(0)
Y = RNG.integers(3, size=90)
X = (RNG.normal(size=(90, 40)) + Y[:, None] * RNG.random(40)) * RNG.uniform(0.1, 99, 40)


@pytest.mark.parametrize(
    ("ours", "theirs"), [(UnitRange(), MinMaxScaler(clip=True)), (Standardise(), StandardScaler())]
)
def test_scaling_is_scikit_learns_and_can_be_undone(ours, theirs):
    state = ours.fit(X[:60], None)
    np.testing.assert_allclose(ours.apply(X, state), theirs.fit(X[:60]).transform(X), atol=1e-9)
    np.testing.assert_allclose(ours.restore(ours.apply(X[:60], state), state), X[:60], atol=1e-9)


@pytest.mark.parametrize("scaling", [UnitRange(), Standardise(), CommonScale()])
def test_a_constant_feature_stays_0(scaling):
    assert not scaling.apply(X[:, :2], scaling.fit(np.full((7, 2), 0.1), None)).any()


def test_an_images_pixels_share_one_range():
    images = np.array([[[0, 10]], [[5, 200]]], np.uint8)
    np.testing.assert_allclose(UnitRange().apply(images.astype(float), UnitRange().fit(images, None)), images / 200)


def test_selection_is_scikit_learns_anova():
    selection = SelectFeatures(keep=0.25, at_least=1)
    np.testing.assert_array_equal(selection.apply(X, selection.fit(X, Y)), SelectKBest(k=10).fit_transform(X, Y))


@pytest.mark.parametrize("shape", [(40,), (5, 8)])
def test_a_common_scale_centres_and_keeps_the_distances_in_proportion(shape):
    rows = X.reshape(-1, *shape)
    scaled = CommonScale().apply(rows, CommonScale().fit(rows, None)).reshape(X.shape)
    np.testing.assert_allclose(scaled, (X - X.mean(axis=0)) / np.sqrt(X.var(axis=0).mean()), atol=1e-9)

import keras
import numpy as np
import pytest

from deepcluster_core import InputError
from deepcluster_plugins.affine import Affine
from deepcluster_plugins.conv import Conv, ConvMirror
from helpers import array, context, tensor


@pytest.mark.parametrize("shape", [(30, 45, 3), (28, 28), (1, 9, 9), (7, 5, 6), (64,), (5,), (2, 2)])
def test_the_convolutional_decoder_returns_exactly_the_rows_shape(shape):
    encoder = Conv(filters=[4, 4, 4], hidden=[6], latent=3).build(context(row_shape=shape))
    decoder = ConvMirror().build(context(row_shape=shape, encoder=encoder))
    codes = encoder(tensor(np.ones((2, *shape))))
    assert (tuple(codes.shape), tuple(decoder(codes).shape)) == ((2, 3), (2, *shape))


@pytest.mark.parametrize(
    ("component", "shape", "message"), [(Conv(), (3, 32, 32), "channels come first"), (Affine(), (12,), "images")]
)
def test_rows_that_are_not_images_are_refused(component, shape, message):
    with pytest.raises(InputError, match=message):
        component.check_data(np.zeros((2, *shape)))


def spots(**limits):
    """Where a spot 10 pixels right of the centre lands, as complex numbers."""
    images = np.zeros((400, 41, 61))
    images[:, 19:22, 39:42] = 1
    augmentation = Affine(**{"rotation": 0, "shift": 0} | limits)
    moved = array(augmentation.apply(tensor(images), keras.random.SeedGenerator(0)))
    down, across = np.indices((41, 61))
    return (moved * (across - 30 + 1j * (down - 20))).sum(axis=(1, 2)) / moved.sum(axis=(1, 2))


def test_affine_changes_reach_their_limits_about_the_centre():
    np.testing.assert_allclose(spots(), 10, atol=1e-4)
    turned = spots(rotation=30)
    np.testing.assert_allclose(abs(turned), 10, atol=0.1)
    np.testing.assert_allclose(np.percentile(np.angle(turned, deg=True), [0, 100]), [-30, 30], atol=1)
    np.testing.assert_allclose(np.percentile(spots(scale=0.2).real, [0, 100]), [8, 12], atol=0.15)
    shifted = spots(shift=0.1) - 10
    np.testing.assert_allclose([abs(shifted.real).max(), abs(shifted.imag).max()], [6.1, 4.1], atol=0.15)


@pytest.mark.usefixtures("exact_products")
@pytest.mark.parametrize("stride", [1, 2])
@pytest.mark.parametrize("size", [3, 5])
@pytest.mark.parametrize("sides", [(1, 1), (2, 2), (2, 7), (4, 3)])
def test_convolutions_of_tiny_images_equal_those_of_keras(sides, size, stride):
    from keras import layers

    from deepcluster_plugins.conv.layers import _convolved, _deconvolved

    x = tensor(np.random.default_rng(0).normal(size=(2, *sides, 3)))
    for kind, ours in (layers.Conv2D, _convolved), (layers.Conv2DTranspose, _deconvolved):
        layer = kind(4, size, stride, "same", bias_initializer="ones")
        expected = array(layer(x))
        np.testing.assert_allclose(
            array(ours(layer, x))[:, : expected.shape[1], : expected.shape[2]], expected, atol=1e-5
        )

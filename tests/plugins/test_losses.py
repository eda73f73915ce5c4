import math
from types import SimpleNamespace

import keras
import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import log_loss

from deepcluster_plugins.autoencoder import Jitter, Mask, Reconstruction
from deepcluster_plugins.discriminator import Discriminate, Fool
from deepcluster_plugins.heads import Classify, Softmax
from deepcluster_plugins.mlp import Mirror, Mlp
from deepcluster_plugins.neighbours import Nearest
from helpers import array, batch, context, survey, tensor

pytestmark = pytest.mark.usefixtures("exact_products")

X = np.random.default_rng(0).random((5, 2, 3)).astype("f4")
LABELS = [0, 2, 1, 1, 0]


def values(loss, **parts):
    return array(loss.values(context(**parts).model, batch(X, X / 2, label=LABELS)))


def forward(stack, x):
    *hidden, last = [(layer.kernel.numpy(), layer.bias.numpy()) for layer in stack.dense_layers]
    for kernel, bias in hidden:
        x = np.maximum(x @ kernel + bias, 0)
    return x @ last[0] + last[1]


def test_reconstruction_sums_over_features_from_the_view_to_the_clean_row():
    encoder = Mlp(hidden=[7, 4], latent=3).build(context(row_shape=(2, 3)))
    decoder = Mirror(output="sigmoid").build(context(row_shape=(2, 3), encoder=encoder))
    assert [layer.units for layer in decoder.dense_layers] == [4, 7, 6]
    x = X.reshape(5, 6)
    out = expit(forward(decoder, forward(encoder, x / 2)))
    expected = {"squared": (out - x) ** 2, "cross_entropy": -x * np.log(out) - (1 - x) * np.log(1 - out)}
    for error, terms in expected.items():
        ours = values(Reconstruction(error=error), encoder=encoder, decoder=decoder)
        np.testing.assert_allclose(ours, terms.sum(axis=1), rtol=1e-5)
        ours = values(Reconstruction(error=error, log=True), encoder=encoder, decoder=decoder)
        np.testing.assert_allclose(ours, np.log(terms.sum(axis=1).mean()), atol=1e-5)


def game(adversary):
    prior = SimpleNamespace(sample=lambda count, seed: tensor(np.full((count, 3), 0.7)))
    return {"encoder": lambda x: x[:, 0], "adversary": adversary, "prior": prior}


def test_an_adversary_that_always_says_one_half_loses_ln_2():
    np.testing.assert_allclose(values(Discriminate(), **game(lambda z: 0 * z[:, 0])), math.log(2), rtol=1e-6)


def test_the_adversarial_losses_are_the_papers_equation_4():
    parts, real, fake = game(lambda z: 3 * z[:, 0]), expit(3 * X[:, 0, 0] / 2), expit(2.1)
    np.testing.assert_allclose(values(Discriminate(), **parts), -(np.log(real) + np.log(1 - fake)) / 2, rtol=1e-5)
    np.testing.assert_allclose(values(Fool(form="minimax"), **parts), np.log(real) / 2, rtol=1e-5)
    np.testing.assert_allclose(values(Fool(), **parts), -np.log(1 - real), rtol=1e-5)


@pytest.mark.parametrize("smoothing", [0.0, 0.2])
def test_the_softmax_error_is_the_log_loss(smoothing):
    head = Softmax(smoothing=smoothing).build(context())
    probabilities = array(head.probabilities(tensor(X[:, 0] / 2)))
    expected = (1 - smoothing) * log_loss(LABELS, probabilities) - smoothing * np.log(probabilities).mean()
    assert values(Classify(), encoder=lambda x: x[:, 0], head=head).mean() == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("rate", "shape", "share"),
    [(0.3, (300,), 0.3), ("auto", (8, 8), 0.1), ("auto", (28, 28), 0.35), ("auto", (999,), 0.35)],
)
def test_masking_keeps_the_mean(rate, shape, share):
    masked = array(Mask(rate=rate).apply(tensor(np.ones((500, *shape))), keras.random.SeedGenerator(0)))
    assert (np.mean(masked == 0), masked.mean()) == pytest.approx((share, 1), abs=0.01)


def test_reconstruction_along_a_graph_compares_with_a_neighbour():
    x = np.array([[0, 0], [10, 0], [0, 1], [10, 3]], "f4")
    loss = Reconstruction(graph=Nearest(count=1, metric="auto"))
    model = context(encoder=lambda rows: rows, decoder=lambda codes: codes).model
    columns = loss.refresh(survey(x, model))
    assert array(loss.values(model, batch(x, **columns))).tolist() == [1, 9, 1, 9]


@pytest.mark.parametrize(
    ("shape", "widths"), [((16,), [100, 256, 256]), ((16, 16), [100, 500, 768]), ((28, 28), [100, 500, 2000])]
)
def test_a_narrowing_perceptron_follows_the_rows(shape, widths):
    encoder = Mlp(hidden=[100, 500, 2000], narrowing=True).build(context(row_shape=shape))
    assert [layer.units for layer in encoder.dense_layers] == [*widths, 10]


def test_jitter_has_its_deviation():
    noisy = array(Jitter(deviation=0.4).apply(tensor(np.ones((300, 300))), keras.random.SeedGenerator(0)))
    assert (noisy.mean(), noisy.std()) == pytest.approx((1, 0.4), abs=0.01)

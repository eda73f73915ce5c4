"""The RBM against exact enumeration of a machine with 4 visible and 3 hidden units."""

import itertools

import keras
import numpy as np
import pytest
from scipy.special import expit, logsumexp
from scipy.stats import multivariate_normal

from deepcluster_core import Stage
from deepcluster_core.model.building import build_model
from deepcluster_core.model.network import Network
from deepcluster_core.training.engine import Engine
from deepcluster_core.training.examples import Examples
from deepcluster_plugins.mlp import Mirror, Mlp
from deepcluster_plugins.rbm import RbmStack
from deepcluster_plugins.rbm.divergence import ContrastiveDivergence
from deepcluster_plugins.rbm.machine import Rbm
from deepcluster_plugins.rbm.units import BINARY, GAUSSIAN
from helpers import array, batch, context, tensor

pytestmark = pytest.mark.usefixtures("exact_products")

V, H = (np.array(list(itertools.product([0.0, 1.0], repeat=count))) for count in (4, 3))
DATA = V[[3, 3, 12, 12, 12, 13, 7, 3]]


def machine(visible=BINARY):
    rbm, rng = Rbm(visible, BINARY, np.full(4, 0.5), 3, seed=0), np.random.default_rng(0)
    rbm.set_weights([rng.normal(size=weight.shape) for weight in rbm.weights])
    return rbm


def energies(rbm):
    """E(v, h) for all 16 x 8 states."""
    w, a, b = (weight.astype(float) for weight in rbm.get_weights())
    return np.array([[-a @ v - b @ h - v @ w @ h for h in H] for v in V])


def joint(rbm):
    return np.exp(-energies(rbm) - logsumexp(-energies(rbm)))


def index(v):
    return (v @ [8, 4, 2, 1]).astype(int)


def exact_statistics(rbm, visible):
    """The expectations of v h, v and h, where v has this distribution and h follows from it."""
    p = joint(rbm) / joint(rbm).sum(axis=1, keepdims=True) * visible[:, None]
    return V.T @ p @ H, p.sum(axis=1) @ V, p.sum(axis=0) @ H


def changes(rbm, data, steps=1, **options):
    """Return what the last of some steps adds to each weight."""
    updater = ContrastiveDivergence(**options).build(context(rbm=rbm))
    rows = batch(data)
    for _ in range(steps):
        before = rbm.get_weights()
        updater.step(rows)
    return [now - old for now, old in zip(rbm.get_weights(), before, strict=True)]


def test_the_free_energy_sums_out_the_hidden_units():
    rbm = machine()
    np.testing.assert_allclose(array(rbm.free_energy(tensor(V))), -logsumexp(-energies(rbm), axis=1), atol=1e-5)


def test_both_conditionals_follow_from_the_joint():
    rbm = machine()
    p = joint(rbm)
    np.testing.assert_allclose(array(BINARY.mean(rbm.up(tensor(V)))), p @ H / p.sum(axis=1)[:, None], atol=1e-5)
    np.testing.assert_allclose(array(BINARY.mean(rbm.down(tensor(H)))), p.T @ V / p.sum(axis=0)[:, None], atol=1e-5)


def chains(rbm):
    v, seed = tensor(np.zeros((40_000, 4))), keras.random.SeedGenerator(0)
    for _ in range(60):
        v = rbm.gibbs(rbm.up(v), seed, sample_visible=True)
    return array(v)


def test_long_chains_reach_the_exact_distribution():
    rbm = machine()
    np.testing.assert_allclose(
        np.bincount(index(chains(rbm)), minlength=16) / 40_000, joint(rbm).sum(axis=1), atol=0.01
    )


def test_gaussian_visible_units_make_a_mixture_of_eight_gaussians():
    rbm = machine(GAUSSIAN)
    w, a, b = rbm.get_weights()
    means = a + H @ w.T
    log_weights = H @ b + np.square(means).sum(axis=1) / 2
    v = np.random.default_rng(1).normal(size=(20, 4))
    log_density = logsumexp(log_weights + np.array([multivariate_normal(mean).logpdf(v) for mean in means]).T, axis=1)
    assert np.ptp(array(rbm.free_energy(tensor(v))) + log_density) < 1e-4
    np.testing.assert_allclose(
        chains(rbm).mean(axis=0), np.exp(log_weights - logsumexp(log_weights)) @ means, atol=0.04
    )


def test_persistent_chains_estimate_the_exact_gradient():
    rbm = machine()
    seen = exact_statistics(rbm, np.bincount(index(DATA), minlength=16) / len(DATA))
    expected = exact_statistics(rbm, joint(rbm).sum(axis=1))
    # One Gibbs step per update is far from enough, so this holds only if the chains carry over.
    ours = changes(rbm, np.tile(DATA, (5000, 1)), steps=25, chains=40_000, rate=2e-4)
    for change, positive, negative in zip(ours, seen, expected, strict=True):
        np.testing.assert_allclose(change / 2e-4, positive - negative, atol=0.015)


@pytest.mark.parametrize("k", [1, 2])
def test_cd_k_has_its_exact_expectation_and_decays_only_the_weights(k):
    rbm = machine()
    w, a, b = rbm.get_weights()
    visible, shares = DATA, np.full(len(DATA), 1 / len(DATA))
    phases = []
    for _ in range(k + 1):
        hidden = expit(visible @ w + b)
        phases.append((visible.T * shares @ hidden, shares @ visible, shares @ hidden))
        shares = shares @ np.prod(np.where(H[None], hidden[:, None], 1 - hidden[:, None]), axis=2)
        visible = expit(H @ w.T + a)
    ours = changes(rbm, np.tile(DATA, (10_000, 1)), gibbs_steps=k, rate=0.1, weight_decay=0.5)
    for change, positive, negative, decay in zip(ours, phases[0], phases[k], (0.5 * w, 0, 0), strict=True):
        np.testing.assert_allclose(change / 0.1, positive - negative - decay, atol=0.005)


def test_momentum_adds_the_last_change():
    data = np.tile(DATA, (5000, 1))
    plain, heavy = (changes(machine(), data, steps=2, rate=1e-3, momentum=momentum)[0] for momentum in (0.0, 0.8))
    np.testing.assert_allclose(heavy / 1e-3, 1.8 * plain / 1e-3, atol=0.01)


def trainer(built, x):
    return Engine(Network(built, ""), Examples(x.astype("f4")), None, 0, lambda _: None)


@pytest.mark.parametrize("persistent", [False, True])
def test_the_exact_likelihood_rises_in_training(persistent):
    rbm = Rbm(BINARY, BINARY, DATA.mean(axis=0), 3, seed=0)
    before = np.log(joint(rbm).sum(axis=1))[index(DATA)].mean()
    update = ContrastiveDivergence(rate=0.05, momentum=0.5, chains=64 * persistent)
    stage = Stage(RbmStack(epochs=150, batch_size=64), {"rbm": update}, parts={"rbm": rbm})
    trainer(context(), np.tile(DATA, (80, 1))).train("s", stage)
    assert np.log(joint(rbm).sum(axis=1))[index(DATA)].mean() > before + 0.6


def test_the_free_energy_gap_is_validation_minus_training():
    rbm = machine()
    exact = -logsumexp(-energies(rbm), axis=1)
    gap = ContrastiveDivergence(rate=1.0).build(context(rbm=rbm)).measure(tensor(V[:4]), tensor(V[4:]))
    assert float(gap["free_energy_gap"]) == pytest.approx(exact[4:].mean() - exact[:4].mean(), abs=1e-5)


@pytest.mark.parametrize("activation", ["sigmoid", "relu"])
def test_the_stack_is_greedy_and_unrolls_into_a_working_autoencoder(activation):
    x = np.repeat(np.eye(4), 5, axis=1)[np.arange(400) % 4].astype("f4")
    parts = {"encoder": Mlp(hidden=[16], latent=4, activation=activation), "decoder": Mirror(output="sigmoid")}
    built = build_model(parts, (20,), 2, 2, seed=0)
    machines = []
    for stage in RbmStack(epochs=60, batch_size=20, unbounded_rate=0.005).stages(built, x):
        trainer(built, x).train(stage.name, stage)
        machines.append(stage.parts["rbm"].get_weights())
    encoder, decoder = built.model.encoder, built.model.decoder
    for (w, a, b), up, down in zip(machines, encoder.dense_layers, decoder.dense_layers[::-1], strict=True):
        assert all(map(np.array_equal, up.get_weights() + down.get_weights(), [w, b, w.T, a], strict=True))
    assert np.square(array(decoder(encoder(x))) - x).mean() < 0.1 * x.var()


def test_gaussian_units_learn_wide_rows_whose_columns_move_together():
    rng = np.random.default_rng(0)
    x = (rng.normal(size=(200, 2)) @ rng.normal(size=(2, 3000)) / 2**0.5).astype("f4")
    built = build_model(
        {"encoder": Mlp(hidden=[], latent=32, code_activation="relu"), "decoder": Mirror()}, (3000,), 2, 2, 0
    )
    for stage in RbmStack(epochs=100, visible="gaussian").stages(built, x):
        trainer(built, x).train(stage.name, stage)
    assert np.square(array(built.model.decoder(built.model.encoder(x))) - x).mean() < 0.2 * x.var()

"""Each clustering loss improves on a poor start, and nothing improves once its weight is 0."""

from dataclasses import dataclass, field

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from deepcluster_core import Gradient, Loss, Stage
from deepcluster_core.interfaces.stage import PlainStage
from deepcluster_core.model.building import build_model
from deepcluster_core.model.network import Network
from deepcluster_core.registry.catalogue import installed
from deepcluster_core.training.engine import Engine
from deepcluster_core.training.examples import Examples
from deepcluster_plugins.autoencoder import Reconstruction
from deepcluster_plugins.centroids import Centroids, StudentT
from deepcluster_plugins.discriminator import Discriminate, Discriminator
from deepcluster_plugins.gmm import Gmm
from deepcluster_plugins.heads import Softmax
from deepcluster_plugins.mlp import Mirror, Mlp
from deepcluster_plugins.neighbours import Nearest
from deepcluster_plugins.vade import Variational
from helpers import array

TRUTH = np.arange(300) % 3
KMEANS = {"start": "kmeans", "tries": 4}
PLAIN = {**KMEANS, "metric": "euclidean"}
GRAPH = {"graph": Nearest(count=8, metric="euclidean")}
CORNERS = np.array([[0, 4], [3.5, -2], [-3.5, -2]])


@dataclass
class Start:
    x: np.ndarray
    scales: np.ndarray
    """The encoder begins by multiplying each column by one of these."""
    misplacement: np.ndarray | None = None
    """The prior is fitted this far from the codes. Without it, the prior is fitted again after training."""


def misplaced(rng):
    """Clear clusters, and a prior whose borders run through them."""
    return Start(CORNERS[TRUTH] + rng.normal(size=(300, 2)), np.ones(2), np.array([2.6, 1.5]))


def stretched(rng):
    """Three long bars side by side, which k-means cuts across."""
    along, across = rng.uniform(-8, 8, 300), 2.5 * (TRUTH - 1) + rng.normal(0, 0.2, 300)
    return Start(np.column_stack([along, across, np.full(300, 12)]) / 4, np.ones(3))


def drowned(rng):
    """Clear clusters in two columns, and an encoder that prefers six columns of noise."""
    x = np.column_stack([CORNERS[TRUTH], np.zeros((300, 6))]) + rng.normal(0, 0.5, (300, 8))
    return Start(x, np.array([0.1, 0.1, *[1] * 6]))


@dataclass
class Case:
    start: object
    prior: object
    train: list
    options: dict = field(default_factory=dict)
    parts: dict = field(default_factory=dict)
    beside: dict = field(default_factory=dict)
    """Losses that the update has at any weight."""
    updates: dict = field(default_factory=dict)
    rate: float = 0.03
    encoder: type = Mlp


CRITIC = Gradient(train=["adversary"], losses={"d": Discriminate()}, learning_rate=0.02, momentum=0.5)
CASES = {
    "hardening": Case(misplaced, StudentT(**PLAIN), ["prior"], {"tolerance": 0}),
    "kmeans": Case(misplaced, Centroids(**PLAIN), ["prior"]),
    "likelihood": Case(misplaced, Gmm(**KMEANS), ["prior"]),
    "variational_bound": Case(misplaced, Gmm(**KMEANS), ["prior"], parts={"decoder": Mirror()}, encoder=Variational),
    "mutual_information": Case(misplaced, Centroids(**PLAIN, softness=5), ["prior"], GRAPH | {"sizes": "equal"}),
    "regroup": Case(misplaced, Centroids(**PLAIN, softness=5), ["prior"], GRAPH),
    "fool": Case(
        misplaced,
        Gmm(**KMEANS),
        ["encoder", "decoder"],
        parts={"adversary": Discriminator(hidden=[16]), "decoder": Mirror()},
        beside={"r": Reconstruction()},
        updates={"critic": CRITIC},
        rate=0.01,
    ),
    "cluster_classification": Case(misplaced, Centroids(**PLAIN), ["head"], {"keep": 0.2}, {"head": Softmax()}),
    "neighbour_contrast": Case(drowned, Centroids(**PLAIN), ["encoder"], GRAPH),
    "locality": Case(drowned, Centroids(**PLAIN), ["encoder"], {"relative": True}),
    "agglomerative": Case(stretched, Centroids(**PLAIN), ["encoder"], {"neighbours": 8, "merging": 0.1}),
    "group_sparsity": Case(
        drowned, Centroids(**PLAIN), ["encoder", "decoder"], parts={"decoder": Mirror()}, beside={"r": Reconstruction()}
    ),
}


def before_and_after(name, weight, seed=0):
    """Return the adjusted Rand index of the initial clusters, and of the result."""
    case = CASES[name]
    start = case.start(np.random.default_rng(seed))
    x, size = start.x.astype("f4"), len(start.scales)
    parts = {"encoder": case.encoder(hidden=[], latent=size), "prior": case.prior, **case.parts}
    network = Network(build_model(parts, (size,), 3, 3, seed), "head" if "head" in parts else "prior")
    model = network.model
    model.encoder.dense_layers[0].kernel.assign(np.diag(start.scales))
    if "decoder" in parts:
        model.decoder.dense_layers[0].kernel.assign(np.diag(1 / start.scales))
    model.prior.fit(network.encode(x) + (0 if start.misplacement is None else start.misplacement))
    if "head" in parts:  # it assigns, and begins by agreeing with the prior
        centres = array(model.prior.centres())
        model.head.dense.set_weights([0.2 * centres.T, -0.1 * np.square(centres).sum(axis=1)])

    def score():
        assigned = network.result(network.encode(x)).cluster
        return adjusted_rand_score(TRUTH, assigned)

    before = score()
    loss = installed().component(name, Loss)(weight=weight, **case.options)
    update = Gradient(train=case.train, losses={name: loss, **case.beside}, learning_rate=case.rate)
    stage = Stage(PlainStage(min_steps=600, batch_size=100), {"u": update, **case.updates})
    Engine(network, Examples(x), None, seed, lambda _: None).train("s", stage)
    if start.misplacement is None:
        model.prior.fit(network.encode(x))
    return before, score()


def test_no_clustering_loss_is_left_out():
    built_in = {spec.name for spec in installed().of_kind(Loss) if spec.__module__.startswith("deepcluster_plugins")}
    assert built_in - set(CASES) == {"reconstruction", "discriminate", "classify", "follow_hints"}  # see test_hints


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("weight", [1, 0])
def test_a_loss_improves_on_a_poor_start_unless_its_weight_is_0(name, weight):
    before, after = before_and_after(name, weight)
    improved = after > max(0.85, before + 0.1)
    assert improved == bool(weight), f"from {before:.2f} to {after:.2f}"

"""Every encoder with every pretrainer and every clustering loss. All are validated, and a sample is trained."""

import functools
import itertools
import os
import re

import numpy as np
import pytest

from deepcluster_core import Encoder, InputError, Loss, Pretrainer
from deepcluster_core.registry.catalogue import installed
from helpers import Run, blobs, load, run, write

RECIPE = """\
version: 1
data: data.npz
clusters: 3
report: false
preprocess: [unit_range]
model: {{encoder: {encoder}, prior: {{use: {prior}, tries: 2}}, {parts}}}
assign: prior
stages: {{{stages}}}
"""
SCHEDULE = "epochs: 1, min_steps: 300, batch_size: 32"
ENCODERS = {
    "mlp": "{use: mlp, hidden: [16], latent: 4}, decoder: {use: mirror, output: sigmoid}",
    "variational": "{use: variational, hidden: [16], latent: 4}, decoder: {use: mirror, output: sigmoid}",
    "conv": "{use: conv, filters: [8], latent: 4}, decoder: {use: conv_mirror, output: sigmoid}",
    "identity": "identity",
}
PRETRAINERS = {
    "autoencoder": "learning_rate: 1e-2",
    "denoising_stack": "learning_rate: 1e-2",
    "rbm_stack": "unbounded_rate: 0.02",
    "contrastive": "learning_rate: 1e-2",
}
LOSSES = {  # the prior, more parts, and the updates
    "hardening": ("student_t", "", "u: {train: [encoder, prior], losses: {hardening: 1}}"),
    "kmeans": ("centroids", "", "u: {train: [encoder], losses: {kmeans: 1}}, means: online_kmeans"),
    "agglomerative": ("centroids", "", "u: {train: [encoder], losses: {agglomerative: 1}}"),
    "cluster_classification": (
        "centroids",
        "head: softmax",
        "u: {train: [encoder, head], losses: {cluster_classification: 1}}",
    ),
    "variational_bound": ("gmm", "", "u: {train: [encoder, prior], losses: {variational_bound: 1}}"),
    "likelihood": ("gmm", "", "u: {train: [encoder, prior], losses: {likelihood: 1}}"),
    "locality": ("centroids", "", "u: {train: [encoder], losses: {locality: 1}}"),
    "group_sparsity": ("centroids", "", "u: {train: [encoder], losses: {group_sparsity: 1}}"),
    "neighbour_contrast": ("centroids", "", "u: {train: [encoder], losses: {neighbour_contrast: 1}}"),
    "mutual_information": (
        "centroids, softness: 50",
        "",
        "u: {train: [encoder, prior], losses: {mutual_information: 1}}",
    ),
    "regroup": ("centroids, softness: 50", "", "u: {train: [encoder, prior], losses: {regroup: 1}}"),
    "fool": ("gmm", "adversary: discriminator", "u: {train: [encoder], losses: {fool: 1}}"),
}


def recipe(encoder, loss, pretraining, updates=None):
    prior, parts, own = LOSSES[loss]
    cluster = (
        f"cluster: {{init: [prior], epochs: 1, batch_size: 32, updates: {{{own if updates is None else updates}}}}}"
    )
    return RECIPE.format(encoder=ENCODERS[encoder], prior=prior, parts=parts, stages=f"{pretraining} {cluster}")


def pretraining(name):
    return f"pretrain: {{use: {name}, {SCHEDULE}, {PRETRAINERS[name]}}},"


@pytest.fixture(scope="module")
def pretrained(tmp_path_factory):
    """Each pair is pretrained once, and every loss starts from that run."""

    @functools.cache
    def folder(encoder, pretrainer):
        text = recipe(encoder, "kmeans", pretraining(pretrainer), updates="")
        return run(tmp_path_factory.mktemp("pretrained"), text, *blobs()).folder

    return folder


def test_nothing_is_left_out():
    def names(kind):
        return {spec.name for spec in installed().of_kind(kind) if spec.__module__.startswith("deepcluster_plugins")}

    encoders = names(Encoder) - {"series_conv", "keras_encoder"}  # one takes no flat rows; the other is the user's
    assert (encoders, names(Pretrainer)) == (set(ENCODERS), set(PRETRAINERS))
    assert names(Loss) - {"reconstruction", "discriminate", "classify", "follow_hints"} == set(LOSSES)


def is_in_the_sample(encoder, pretrainer, loss):
    """Each loss meets each encoder, after one of its pretrainers in turn."""
    able = ["autoencoder", "contrastive"] if encoder == "conv" else list(PRETRAINERS)
    return pretrainer == able[(list(ENCODERS).index(encoder) + list(LOSSES).index(loss)) % len(able)]


@pytest.mark.parametrize(("encoder", "pretrainer", "loss"), list(itertools.product(ENCODERS, PRETRAINERS, LOSSES)))
def test_a_combination_finds_obvious_clusters_or_is_refused_with_the_reason(
    tmp_path, pretrained, encoder, pretrainer, loss
):
    reasons = {
        "has no decoder|dense layers.*'identity' cannot|has no weights": encoder == "identity",
        "dense layers.*'conv' cannot": encoder == "conv" and pretrainer in {"denoising_stack", "rbm_stack"},
        f"posterior.*'{encoder}' cannot": loss == "variational_bound" and encoder != "variational",
    }
    whole = write(tmp_path, recipe(encoder, loss, pretraining(pretrainer)))
    if any(reasons.values()):
        with pytest.raises(InputError) as refusal:
            load(whole)
        assert all(re.search(reason, str(refusal.value)) for reason in reasons if reasons[reason])
        return
    load(whole)
    if not (os.environ.get("DCLUSTER_EVERY_COMBINATION") or is_in_the_sample(encoder, pretrainer, loss)):
        return
    start = pretrained(encoder, pretrainer)
    result = run(tmp_path, recipe(encoder, loss, f"pretrain: {{start_from: {{run: {start}}}}},"), *blobs())
    assert result.metrics["accuracy"] >= 0.98
    assert result.weights()["encoder/0"] != Run(start).weights()["encoder/0"]


@pytest.mark.parametrize("loss", LOSSES)
def test_without_an_encoder_only_a_loss_that_trains_another_part_is_accepted(tmp_path, loss):
    text = recipe("identity", loss, "")
    if loss in {"hardening", "cluster_classification", "likelihood", "mutual_information", "regroup"}:
        assert run(tmp_path, text, *blobs()).metrics["accuracy"] >= 0.98
    else:
        with pytest.raises(InputError, match=r"'identity' (has no weights to train|cannot)"):
            load(write(tmp_path, text))


@pytest.mark.parametrize("loss", ["agglomerative", "locality"])
def test_a_loss_on_a_graph_takes_memory_in_proportion_to_the_rows(loss):
    import tracemalloc

    from helpers import survey

    def peak(rows):
        x = np.random.default_rng(0).normal(size=(rows, 4))
        tracemalloc.start()
        installed().component(loss, Loss)().refresh(survey(x, None, progress=1))
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    peak(100)  # the first use imports
    assert peak(12_000) < 5 * peak(3_000)

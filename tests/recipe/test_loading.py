import re
from pathlib import Path

import pytest

from deepcluster_core import InputError
from deepcluster_core.recipe.document import dump
from deepcluster_core.recipe.schema import plain
from deepcluster_core.registry.catalogue import installed
from helpers import CLASSIFIER, CLUSTERING, load, write
from plugins_for_tests import registry


def problems(text, *settings):
    with pytest.raises(InputError) as caught:
        load(write(Path(), text), *settings, registry=registry())
    return str(caught.value)


@pytest.mark.parametrize("name", sorted(installed().recipes))
def test_a_built_in_recipe_filled_in_is_the_same_recipe(name, tmp_path):
    recipe = load(name)
    assert load(write(tmp_path, dump(plain(recipe)))) == recipe


def test_all_problems_come_at_once_with_lines_and_suggestions():
    text = CLUSTERING.replace("latent:", "latnet:").replace("online_em", "online_me").replace("fool:", "fol:")
    found = problems(text.replace("    epochs: 3", "    epochs: 3\n    epochs: 4\n    hidden: [3]") + "sed: 1\n")
    assert len(found.splitlines()) == 6
    for expected in [
        r"recipe.yaml:6 model.encoder.latnet: .*Did you mean 'latent'",
        r"recipe.yaml:15 stages.cluster.epochs: duplicate key, first given at recipe.yaml:14",
        r"recipe.yaml:16 stages.cluster.hidden: .*belongs to: conv, discriminator, mlp",
        r"recipe.yaml:20 .*Did you mean 'fool'",
        r"recipe.yaml:21 .*Did you mean 'online_em'",
        r"recipe.yaml:23 sed: .*Did you mean 'seed'",
    ]:
        assert re.search(expected, found), found


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("  encoder:", "  - encoder:", 7),
        ("  decoder:", "  - decoder:", 7),
        (
            "  encoder: {use: mlp, hidden: [32], latent: 3}\n  decoder: mirror\n  prior: {use: gmm, tries: 4}\n",
            "  -",
            5,
        ),
    ],
)
def test_a_stray_dash_is_named(old, new, line):
    assert re.search(rf"recipe.yaml:{line}.*dash", problems(CLUSTERING.replace(old, new).replace("-  adv", "- adv")))


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("model.prior=mute", "'discriminate' samples from the prior, and 'mute' cannot. Priors that can: gmm."),
        ("model.encoder=maps", "'mirror' mirrors the dense layers of the encoder, and 'maps' cannot"),
        ("model.adversary=null", "the model has no adversary"),
        ("model.other=gmm", "has several: prior, other"),
        ("model.decoder=fool", "'fool' is of the kind loss"),
        ("stages.pretrain.error=cross_entropy", "Give it 'output: sigmoid'"),
        ("stages.pretrain=rbm_stack", "Give it 'output: sigmoid'"),
        ("stages.cluster.init=[]", "uses 'prior' before it is fitted"),
        ("stages.cluster.init=[decoder]", "'mirror' has nothing to fit"),
        ("stages.cluster=null", "no stage fits it"),
        ("stages.cluster.updates.discriminator.train=[decoder]", "depends on 'decoder'"),
        ("stages.cluster.updates.discriminator.train=[adversery]", "Did you mean 'adversary'"),
        ("stages.clutser.epochs=3", "Did you mean 'cluster'"),
        ("stages.cluster.epochs=0", "--set stages.cluster.epochs: should be greater than or equal to 1, not 0"),
        ("stages.cluster.epochs=true", "valid integer"),
        ("stages.pretrain.learning_rate=.nan", "finite"),
        ("stages.cluster.patience=3", "needs a 'split'"),
        ("preprocess=[select_features]", "learns from labels"),
        ("clusters=null", "-k"),
        ("version=2", "Upgrade"),
        ("seed", "key.path=value"),
    ],
)
def test_a_misfit_is_refused_with_its_cause(setting, expected):
    assert expected in problems(CLUSTERING, setting)


@pytest.mark.parametrize("name", ["dac_mnist", "dec_mnist", "contrastive_best_mnist", "dbn_mnist", "dbn_images"])
def test_stages_that_were_sorted_by_name_are_refused(name):
    recipe = plain(load(name))
    recipe["stages"] = dict(sorted(recipe["stages"].items()))
    assert "stages.pretrain: this changes 'encoder' after the last stage that fits" in problems(dump(recipe))


@pytest.mark.parametrize(
    "stages",
    [
        ["stages.more=autoencoder", "stages.again={init: [prior]}"],
        ["stages.more={updates: {u: {train: [decoder], losses: {reconstruction: 1}}}}"],
        ["stages.more={updates: {u: {train: [encoder], losses: {hardening: 1}}}}"],
        ["stages.more={updates: {u: {train: [encoder], losses: {fool: 1}}}}"],
        [
            "stages.more={updates: {u: {train: [encoder], losses: {locality: 1}}}}",
            "stages.follow={updates: {u: online_em}}",
        ],
    ],
    ids=["fitted again", "codes unchanged", "held by the prior", "held by the adversary", "followed by EM"],
)
def test_a_later_stage_that_keeps_the_prior_in_step_is_accepted(stages):
    assert "more" in load(write(Path(), CLUSTERING), *stages).stages


def test_a_classifier_without_a_prior_takes_no_k():
    assert "has no clusters" in problems(CLASSIFIER, "clusters=7")


def test_a_prior_gives_a_classifier_no_classes():
    assert "Add a head" in problems(CLASSIFIER, "model.head=gmm")


def test_overrides_reach_inside_short_forms_and_lists(tmp_path):
    losses = "stages.cluster.updates.autoencoder.losses"
    recipe = load(
        write(tmp_path, CLUSTERING),
        *["model.decoder.output=sigmoid", f"{losses}.fool={{form: minimax}}", f"{losses}.fool=1E-3"],
        *["stages.cluster.augment.0.rate=1e-1", "stages.cluster.epochs=1.0e3", "data.label=no"],
    )
    stage = recipe.stages["cluster"]
    fool = stage.updates["autoencoder"].losses["fool"]
    assert (fool.form, fool.weight, stage.augment[0].rate, stage.epochs) == ("minimax", 0.001, 0.1, 1000)
    assert (recipe.model["decoder"].output, recipe.data.label) == ("sigmoid", "no")


def test_a_recipes_path_is_relative_to_its_file_and_a_command_lines_to_the_working_folder(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "mine.npy").touch()
    path = write(Path("elsewhere"), CLUSTERING)
    assert load(path).data.path == str(tmp_path / "elsewhere" / "data.npz")
    assert load(path, data="mine.npy").data.path == str(tmp_path / "mine.npy")
    assert load(path, "data=mine.npy").data.path == str(tmp_path / "mine.npy")
    assert load(path, "data.path=mine.npy").data.path == str(tmp_path / "mine.npy")


def test_other_data_keeps_the_options_of_the_same_source_only(tmp_path):
    path = write(tmp_path, CLASSIFIER.replace("data.npz", "{use: images, size: 9}"), [[1]])
    assert load(path, data=str(tmp_path)).data.size == 9
    assert load(path, data="data.npz").data.name == "array"
    assert load(path, data="digits").data.name == "digits"

import gc
import weakref
from dataclasses import replace

import keras
import numpy as np
import pytest
from sklearn.datasets import make_blobs

from deepcluster_core import Batch, Loss, RunError, Stage, Update, Updater
from deepcluster_core.interfaces.gradient import Gradient
from deepcluster_core.interfaces.stage import PlainStage
from deepcluster_core.model.building import build_model
from deepcluster_core.model.network import Network
from deepcluster_core.training.engine import Engine
from deepcluster_core.training.examples import Examples
from deepcluster_core.training.step import CompiledStage
from deepcluster_plugins.autoencoder import Mask, Reconstruction
from deepcluster_plugins.denoising import DenoisingStack
from deepcluster_plugins.gmm import Gmm, Likelihood, OnlineEm
from deepcluster_plugins.mlp import Mirror, Mlp
from helpers import CLASSIFIER, CLUSTERING, array, blobs, load, run, write
from plugins_for_tests import Normalised

X = np.random.default_rng(0).normal(size=(50, 4)).astype(np.float32)
DIVERGING_MIXTURE = "{train: [prior], losses: {likelihood: 1}, learning_rate: 1e3}"


def engine(parts, x=X, report=lambda _: None):
    context = build_model(parts, x.shape[1:], 3, 3, seed=0)
    return Engine(Network(context, "prior"), Examples(x), None, 0, report)


def weights(model):
    return {name: [weight.numpy().copy() for weight in part.weights] for name, part in model.parts.items()}


def changed(before, model):
    return {
        name for name, now in weights(model).items() if not all(map(np.array_equal, now, before[name], strict=True))
    }


def test_compiled_steps_equal_gradient_descent_by_hand(exact_products):
    trainer = engine({"encoder": Mlp(hidden=[], latent=2), "decoder": Mirror()})
    (a, b), (c, d) = weights(trainer.network.model).values()
    for _ in range(5):
        z = X @ a + b
        out = 2 * (z @ c + d - X) / len(X)
        back = out @ c.T
        a, b, c, d = a - 0.05 * X.T @ back, b - 0.05 * back.sum(0), c - 0.05 * z.T @ out, d - 0.05 * out.sum(0)
    descent = {"optimizer": "sgd", "learning_rate": 0.05, "momentum": 0.0, "schedule": "constant"}
    update = Gradient(train=["encoder", "decoder"], losses={"r": Reconstruction()}, **descent)
    trainer.train("s", Stage(PlainStage(epochs=5), {"u": update}))
    for ours, theirs in zip(weights(trainer.network.model).values(), [(a, b), (c, d)], strict=True):
        for pair in zip(ours, theirs, strict=True):
            np.testing.assert_allclose(*pair, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "owners"),
    [("autoencoder", {"encoder", "decoder"}), ("mixture", {"prior"}), ("discriminator", {"adversary"})],
)
def test_each_of_dacs_updates_changes_only_its_owners(tmp_path, name, owners):
    recipe = load(write(tmp_path, CLUSTERING))
    trainer = engine(recipe.model)
    trainer.fit_part("prior", recipe.model["prior"])
    before = weights(trainer.network.model)
    trainer.train("s", Stage(PlainStage(epochs=2), {name: recipe.stages["cluster"].updates[name]}))
    assert changed(before, trainer.network.model) == owners


@pytest.mark.parametrize("train", ["encoder", "prior"])
def test_batch_statistics_move_only_in_a_part_being_trained(train):
    trainer = engine({"encoder": Normalised(), "prior": Gmm()}, X + 5)
    update = Gradient(train=[train], losses={"l": Likelihood()})
    trainer.train("s", Stage(PlainStage(epochs=20), {"u": update}))
    mean = trainer.network.model.encoder.moving_mean.numpy()
    np.testing.assert_allclose(mean, (X + 5).mean(axis=0) if train == "encoder" else 0, atol=1e-3)


class Probe(Update):
    """Counts the visits to each row, and reports the mean of the augmented view."""

    name = "probe"

    def build(self, context):
        class Counter(Updater):
            variables = (keras.Variable("zeros", context.row_shape, trainable=False),)

            def step(self, batch: Batch):
                self.variables[0].assign_add(keras.ops.sum(batch.x, axis=0))
                return {"view": keras.ops.sum(batch.view * keras.ops.arange(batch.x.shape[1], dtype="float32"))}

        VISITS[:] = Counter.variables
        return Counter()


VISITS = []


@pytest.mark.parametrize(("rows", "batch_size"), [(33, 32), (5, 32), (200, 2)])
def test_an_epoch_visits_every_row_in_full_batches(rows, batch_size):
    trainer = engine({"encoder": Mlp(hidden=[], latent=2)}, np.eye(rows, dtype=np.float32))
    trainer.train("s", Stage(PlainStage(epochs=1, batch_size=batch_size), {"u": Probe()}))
    visits = array(VISITS[0])
    assert set(visits) <= {1, 2} and visits.sum() % min(rows, batch_size) == 0


class Noise(Loss):
    name = "noise"

    def values(self, model, batch):
        return keras.random.uniform((1,), seed=batch.seed) + 0 * batch.codes(model)[:, 0]


def test_random_numbers_are_new_at_each_step_inside_and_outside_a_gradient():
    seen = []
    trainer = engine({"encoder": Mlp(hidden=[], latent=2)}, report=lambda position: seen.append(position.values))
    updates = {"probe": Probe(), "noise": Gradient(train=["encoder"], losses={"noise": Noise()})}
    trainer.train("s", Stage(PlainStage(epochs=1, min_steps=6), updates, augment=[Mask(rate=0.5)]))
    assert len({round(values["view"], 2) for values in seen}) == len({values["noise"] for values in seen}) == 6


def test_a_later_update_reuses_the_codes_unless_it_asks_for_fresh_ones():
    seen = []
    trainer = engine({"encoder": Mlp(hidden=[], latent=2), "decoder": Mirror()})
    first = Gradient(train=["encoder"], losses={"r": Reconstruction()}, learning_rate=0.1, schedule="constant")
    later = {"train": ["decoder"], "losses": {"r": Reconstruction(weight=0)}}
    updates = {"first": first, "reused": Gradient(**later), "fresh": Gradient(**later, fresh_codes=True)}
    replace(trainer, report=lambda at: seen.append(at.values)).train("s", Stage(PlainStage(epochs=1), updates))
    assert seen[0]["reused.r"] == pytest.approx(seen[0]["r"]) and seen[0]["fresh.r"] < 0.98 * seen[0]["r"]


@pytest.mark.parametrize(
    ("text", "settings", "expected"),
    [
        (CLUSTERING, ["stages.pretrain.learning_rate=1e3"], "'pretrain' diverged.*'reconstruction'"),
        (CLUSTERING, ["stages.pretrain.learning_rate=1e3", "model.decoder.output=sigmoid"], "'pretrain'.*'reconstr"),
        (CLUSTERING, ["stages.cluster.updates.discriminator.learning_rate=1e3"], "'cluster' diverged"),
        (CLUSTERING, [f"stages.cluster.updates.mixture={DIVERGING_MIXTURE}"], r"\AThe stage 'cluster' .{20,250}\Z"),
        (CLASSIFIER, ["stages.pretrain.learning_rate=1e3"], "'pretrain.layer1' diverged.*'reconstruction'"),
        (CLASSIFIER, ["stages.finetune.updates.classifier.learning_rate=1e3"], "'finetune' diverged.*'classify'"),
    ],
    ids=["linear", "saturating", "adversary", "mixture", "rbm", "classifier"],
)
def test_a_huge_rate_stops_and_leaves_no_result(tmp_path, text, settings, expected):
    with pytest.raises(RunError, match=expected):
        run(tmp_path, text, *blobs(), *settings)
    assert {path.name for path in tmp_path.glob("*/run/*")} == {"recipe.yaml", "history.csv", "checkpoint"}


def test_early_stopping_keeps_the_best_epoch_and_says_why(tmp_path):
    rng = np.random.default_rng(0)
    settings = (
        "stages.finetune.patience=3",
        "stages.finetune.epochs=200",
        "stages.pretrain=null",
        "split.validation=0.4",
    )
    y = rng.integers(2, size=400)
    result = run(tmp_path, CLASSIFIER, rng.normal(size=(400, 30)) + 0.25 * y[:, None], y, *settings)
    errors = [float(line["validation_error"]) for line in result.history]
    stage = result.metrics["stages"]["finetune"]
    assert stage["stopped"] == "no lower validation error in 3 epochs"
    assert len(errors) == stage["epochs"] == stage["kept_epoch"] + 3
    assert result.metrics["validation_error"] == pytest.approx(min(errors)) != errors[-1]


@pytest.mark.parametrize(
    "update", [OnlineEm(), Gradient(train=["prior"], losses={"l": Likelihood()}, learning_rate=0.05)], ids=["em", "sgd"]
)
def test_either_update_moves_a_misplaced_mixture_until_its_samples_match_the_codes(update):
    x = make_blobs(900, centers=8 * np.eye(3, 4), random_state=0)[0].astype("f4")
    trainer = engine({"encoder": Normalised(), "prior": Gmm(floor=0.1)}, x)
    prior = trainer.network.model.prior
    prior.fit(1.3 * x + 1)
    trainer.train("s", Stage(PlainStage(min_steps=800), {"u": update}))
    samples = array(prior.sample(20_000, keras.random.SeedGenerator(0)))
    np.testing.assert_allclose(samples.mean(axis=0), x.mean(axis=0), atol=0.15)
    assert samples[:, 3].var() == pytest.approx(x[:, 3].var(), rel=0.1)


class Settling(Loss):
    """Gives each row the index of the next, and the number of the round. It is done after any round."""

    name = "settling"

    def refresh(self, survey):
        rounds = survey.columns.get("round", np.zeros(len(survey.x))) + 1
        return {"round": rounds, "next": np.roll(np.arange(len(survey.x)), -1)}

    def done(self, before, after):
        return "it settled"

    def values(self, model, batch):
        gap = keras.ops.mod(batch.rows(batch.columns["next"]) - batch.x, 100)[:, 0]
        return batch.columns["round"] * gap + 0 * batch.codes(model)[:, 0]


@pytest.mark.parametrize(("min_steps", "rounds"), [(0, [1, 1]), (60, [1, 1, 2, 2])])
def test_columns_follow_their_rows_and_a_loss_ends_the_stage_only_after_some_training(min_steps, rounds):
    seen = []
    x = np.arange(100, dtype="f4")[:, None]
    trainer = engine({"encoder": Mlp(hidden=[], latent=2)}, x, lambda at: at.ends_epoch and seen.append(at.values["s"]))
    update = Gradient(train=["encoder"], losses={"s": Settling()})
    facts = trainer.train("s", Stage(PlainStage(epochs=9, batch_size=4, min_steps=min_steps), {"u": update}))
    assert seen == rounds and facts == {"epochs": len(rounds), "stopped": "it settled"}


def test_each_denoising_layer_trains_alone_and_a_linear_one_reaches_the_error_of_pca():
    x, seen = X * np.float32([3, 2, 1, 0.5]), {}
    parts = {"encoder": Mlp(hidden=[], latent=2), "decoder": Mirror()}
    trainer = engine(parts, x, lambda at: seen.update(at.values))
    pretrainer = DenoisingStack(noise=0, min_steps=800, learning_rate=0.03)
    trainer.train("s", next(pretrainer.stages(trainer.network.context, x)))
    floor = np.linalg.eigvalsh(np.cov(x.T, bias=True))[:2].sum()
    assert floor * 0.9999 <= seen["reconstruction"] <= floor * 1.01

    trainer = engine({"encoder": Mlp(hidden=[5], latent=2), "decoder": Mirror()})
    owners = [
        {"encoder/0", "encoder/1", "decoder/2", "decoder/3"},
        {"encoder/2", "encoder/3", "decoder/0", "decoder/1"},
    ]
    for stage, own in zip(DenoisingStack(epochs=3).stages(trainer.network.context, X), owners, strict=True):
        before = trainer.network.get_weights()
        trainer.train("s", stage)
        assert {key for key, now in trainer.network.get_weights().items() if (now != before[key]).any()} == own


def test_a_finished_stage_frees_its_copy_of_the_rows_without_waiting_for_the_collector(monkeypatch):
    placed, place = [], CompiledStage.place

    def noting(stage, columns):
        place(stage, columns)
        placed.extend(weakref.ref(stage.columns[name]) for name in columns)

    monkeypatch.setattr(CompiledStage, "place", noting)
    trainer = engine({"encoder": Mlp(hidden=[], latent=2), "decoder": Mirror()})
    update = Gradient(train=["encoder", "decoder"], losses={"r": Reconstruction()})
    gc.disable()
    try:
        trainer.train("s", Stage(PlainStage(epochs=2), {"u": update}))
        assert [copy() is None for copy in placed] == [True]
    finally:
        gc.enable()

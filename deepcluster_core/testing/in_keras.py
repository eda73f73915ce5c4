"""The checks of components that compute with Keras."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import keras
import numpy as np
from keras import ops

from deepcluster_core.data.rows import Rows, dense
from deepcluster_core.device.backend import backend
from deepcluster_core.interfaces.abilities import members_of
from deepcluster_core.interfaces.gradient import Gradient
from deepcluster_core.interfaces.loss import Loss
from deepcluster_core.interfaces.model import Batch, Context
from deepcluster_core.interfaces.parts import Part
from deepcluster_core.interfaces.stage import PlainStage, Pretrainer, Stage
from deepcluster_core.interfaces.transform import Augmentation
from deepcluster_core.interfaces.update import Update
from deepcluster_core.model.network import Network, compiled_over_rows, same_weights
from deepcluster_core.testing.bench import BATCH, CLUSTERS, Bench, advising, expect
from deepcluster_core.toolkit.portable import PortableLayer
from deepcluster_core.training.engine import Engine
from deepcluster_core.training.loss_columns import Refresher, for_a_step

COMPILES = "It failed inside a compiled step. Compute with keras.ops: not with NumPy, and with no 'if' on a tensor."
SEEDED = (
    "One seed gave two results. Take randomness from context.seed() or context.rng when building, "
    "from batch.seed in a step, and from survey.rng in 'refresh'."
)
UNSAVED = "A saved run holds only weights. Keep all that is learned or drawn in 'add_weight'."
PORTABLE = "Its 'needs_keras' returns False, so its layer has to be a PortableLayer that computes with 'self.ops'."
ASSIGNING = {"prior", "head"}
SCHEDULE = PlainStage(epochs=1, batch_size=BATCH)


def check_part(spec: Part, bench: Bench) -> None:
    """Abilities, shapes, seeding, saving and gradients."""
    with advising("'build', or the layer's 'fit', failed."):
        parts = bench.parts()
        first, second = (bench.engine(parts).network for _ in range(2))
        other = bench.engine(parts, seed=1, fitted=False).network
    layer = first.model[spec.kind]
    _check_members(spec, layer)
    inputs = bench.x if spec.kind == "encoder" else first.encode(bench.x)
    with advising(COMPILES):
        result = first.over_rows(_function(spec, first))(inputs)
    _check_result(spec, result, first.context)
    alone = ops.convert_to_numpy(_function(spec, first)(ops.convert_to_tensor(inputs[:2])))
    expect(np.allclose(alone, result[:2], atol=1e-3), "Outside training, a row's result must not depend on the others.")
    expect(len(layer.weights) == len(other.model[spec.kind].weights), "Create all weights in 'build', before any call.")
    expect(same_weights(first.get_weights(), second.get_weights()), SEEDED)
    with advising(UNSAVED):
        other.set_weights(first.get_weights())
        loaded = other.over_rows(_function(spec, other))(inputs)
    expect(np.allclose(loaded, result, atol=1e-5), UNSAVED)
    if not spec.needs_keras():
        _check_without_keras(spec, first, inputs, result)
    if layer.trainable_weights:
        rows, function = ops.convert_to_tensor(inputs, "float32"), _function(spec, first)
        _check_gradients(lambda: ops.sum(ops.square(function(rows))), layer.trainable_weights, first.model)


def check_loss(spec: Loss, bench: Bench) -> None:
    """A value per row, finite gradients, and a repeatable stage."""
    parts = bench.parts()
    engine, seed = bench.engine(parts), keras.random.SeedGenerator(0)
    model, x = engine.network.model, ops.convert_to_tensor(engine.training.x)
    # An untrained encoder's codes lie so close together that the usual rate would throw them far from the prior.
    stage = Stage(SCHEDULE, {"update": Gradient(train=list(parts), losses={spec.name: spec}, learning_rate=1e-5)})
    with advising("'refresh' failed."):
        refresher = Refresher(stage, model, engine.training, CLUSTERS)
        refresher.refresh(0, np.random.default_rng(0))
    columns = _as_tensors({**refresher.owned[0], "label": bench.labels})
    side = _as_tensors(engine.training.side)

    def values() -> Any:
        batch = Batch(x, x, columns, seed, lambda at: ops.take(x, at, axis=0), lambda rows: rows, side=side)
        return spec.values(model, batch)

    with advising("'values' failed. A part other than the encoder is there only if 'needs' returns a Need for it."):
        result = ops.convert_to_numpy(values())
    expect(
        result.shape == x.shape[:1], f"'values' has the shape {result.shape}. Return one per row: sum over features."
    )
    expect(np.isfinite(result).all(), "'values' returns NaN or infinity. Guard divisions and logarithms.")
    weights = [weight for part in model.parts.values() for weight in part.trainable_weights]
    gradients = _check_gradients(lambda: ops.mean(values()), weights, model, seed.state)
    expect(
        any(map(np.any, gradients)), "It has no gradient. Use keras.ops from the codes on; argmax and round stop it."
    )
    _check_training(lambda _: [stage], bench)


def check_update(spec: Update, bench: Bench) -> None:
    """A repeatable stage that changes something."""
    _check_training(lambda _: [Stage(SCHEDULE, {"update": spec})], bench)


def check_pretrainer(spec: Pretrainer, bench: Bench) -> None:
    """Repeatable stages that change something."""
    short = spec.model_copy(update={"epochs": 1, "min_steps": 0, "batch_size": BATCH})
    _check_training(lambda engine: short.stages(engine.network.context, engine.training.x), bench)


def check_augmentation(spec: Augmentation, bench: Bench) -> None:
    """The same shape, and randomness from the seed alone."""

    def views(seed: int) -> np.ndarray:
        generator = keras.random.SeedGenerator(seed)
        return compiled_over_rows(lambda x: spec.apply(x, generator), [generator.state])(bench.x)

    with advising(COMPILES):
        first, second = views(0), views(0)
    expect(first.shape == bench.x.shape and np.isfinite(first).all(), "Return finite rows of the same shape.")
    expect(np.array_equal(first, second), "One seed gave two results. Pass 'seed' to keras.random.")


def _function(spec: Part, network: Network) -> Callable[[Any], Any]:
    layer = network.model[spec.kind]
    return layer.probabilities if spec.kind in ASSIGNING else layer


def _check_members(spec: Part, layer: Any) -> None:
    promised = [member for ability in spec.abilities() for member in members_of(ability)]
    if spec.kind in ASSIGNING:
        promised.append("probabilities")
    for member in promised:
        expect(hasattr(layer, member), f"Its layer lacks '{member}', which its kind or its 'provides' promises.")


def _check_result(spec: Part, result: np.ndarray, context: Context) -> None:
    shapes = {"encoder": (context.code_size,), "decoder": context.row_shape, "adversary": ()}
    shape = shapes.get(spec.kind, (CLUSTERS,))
    expect(result.shape[1:] == shape, f"It returns the shape {result.shape[1:]} per row, and should return {shape}.")
    expect(np.isfinite(result).all(), "It returns NaN or infinity. Guard divisions and logarithms.")
    if spec.kind in ASSIGNING:
        expect(result.min() >= 0 and np.allclose(result.sum(1), 1, atol=1e-4), "A row's probabilities must sum to 1.")


def _check_without_keras(spec: Part, network: Network, inputs: np.ndarray, result: np.ndarray) -> None:
    context = replace(network.context, uses_keras=False, rng=np.random.default_rng(0))
    with advising(PORTABLE):
        layer = spec.build(context)
        expect(isinstance(layer, PortableLayer), PORTABLE)
        layer.set_weights(network.model[spec.kind].get_weights())
        function = layer.probabilities if spec.kind in ASSIGNING else layer
        in_numpy = function(np.asarray(inputs, np.float32))
    expect(np.allclose(in_numpy, result, atol=1e-2), "It gives another result in NumPy than with Keras.")


def _check_gradients(objective: Callable[[], Any], weights: list[Any], model: Any, *state: Any) -> list[np.ndarray]:
    others = [variable for variable in model.variables if not any(variable is weight for weight in weights)]
    with advising(COMPILES):
        found, _ = backend.gradients(lambda: (objective(), None), weights, [*others, *state])
    gradients = [ops.convert_to_numpy(gradient) for gradient in found]
    finite = all(np.isfinite(gradient).all() for gradient in gradients)
    expect(finite, "Its gradient is not finite. A root or a logarithm at 0 is the usual cause: add a small constant.")
    return gradients


def _check_training(stages: Callable[[Engine], Iterable[Stage]], bench: Bench) -> None:
    results = []
    for _ in range(2):
        engine = bench.engine(bench.parts())
        before = engine.network.get_weights()
        with advising(f"{COMPILES} An Updater has to list its own variables in 'variables'."):
            for stage in stages(engine):
                engine.train("check", stage)
        results.append(engine.network.get_weights())
    expect(not same_weights(before, results[0]), "Training changed no weight. Change variables with 'assign'.")
    expect(backend.device() != "CPU" or same_weights(*results), SEEDED)


def _as_tensors(columns: Mapping[str, Rows]) -> dict[str, Any]:
    return {name: ops.convert_to_tensor(for_a_step(dense(column))) for name, column in columns.items()}


CHECKS: dict[type, Callable[[Any, Bench], None]] = {
    Part: check_part,
    Loss: check_loss,
    Update: check_update,
    Pretrainer: check_pretrainer,
    Augmentation: check_augmentation,
}

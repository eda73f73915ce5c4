"""Greedy, layer-by-layer training, and copying the result into the encoder and the decoder."""

import functools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from keras import ops
from sklearn.utils.extmath import randomized_svd

from deepcluster_core import Context, Stage, Tensor

from .divergence import ContrastiveDivergence
from .machine import Rbm
from .units import BINARY, BY_ACTIVATION, GAUSSIAN

if TYPE_CHECKING:
    from .pretrainer import RbmStack

SAMPLED_ROWS = 2_000
STABLE_STEP = 0.1  # the most that a rate may be, times the variance along the inputs' first principal axis


def stages(spec: "RbmStack", context: Context, x: np.ndarray) -> Iterator[Stage]:
    """Yield a stage per layer, which trains a temporary RBM on the output of the finished layers below."""
    encoder, decoder = context.model.encoder, getattr(context.model, "decoder", None)
    units = [BINARY if spec.visible == "binary" else GAUSSIAN, *(BY_ACTIVATION[name] for name in encoder.activations)]
    sample = x[context.rng.permutation(len(x))[:SAMPLED_ROWS]]
    for depth, layer in enumerate(encoder.dense_layers):
        below = functools.partial(_output, encoder, depth)
        visible, hidden = units[depth : depth + 2]
        inputs = ops.convert_to_numpy(below(sample))
        rbm = Rbm(visible, hidden, inputs.mean(axis=0), layer.units, context.seed())
        update = ContrastiveDivergence(
            gibbs_steps=spec.gibbs_steps,
            chains=min(spec.batch_size, len(x)) if spec.persistent else 0,
            rate=spec.learning_rate if visible is hidden is BINARY else min(spec.unbounded_rate, _stable_rate(inputs)),
            momentum=spec.momentum,
            weight_decay=spec.weight_decay,
        )
        yield Stage(
            spec, {"rbm": update}, name=f"layer{depth + 1}", parts={"rbm": rbm}, inputs=below if depth else None
        )
        layer.set_weights([rbm.kernel.numpy(), rbm.hidden_bias.numpy()])
        if decoder is not None:
            decoder.dense_layers[-1 - depth].set_weights([rbm.kernel.numpy().T, rbm.visible_bias.numpy()])


def _stable_rate(inputs: np.ndarray) -> float:
    """Unbounded units feed their largest direction back on itself, and in wide, correlated rows that is very large."""
    _, [length], _ = randomized_svd(inputs - inputs.mean(axis=0), 1, random_state=0)
    largest_variance = float(length) ** 2 / len(inputs)
    return STABLE_STEP / (largest_variance or 1)


def _output(encoder: Any, depth: int, x: Tensor) -> Tensor:
    x = ops.reshape(x, (x.shape[0], -1))
    for layer, activation in zip(encoder.dense_layers[:depth], encoder.activations, strict=False):
        x = BY_ACTIVATION[activation].mean(layer(x))
    return x

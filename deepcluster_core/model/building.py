"""From the specs of parts to a model with random weights."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from deepcluster_core.device.startup import load_keras
from deepcluster_core.errors import InputError
from deepcluster_core.interfaces.model import Context, Model
from deepcluster_core.interfaces.parts import Part
from deepcluster_core.randomness import random_stream

BUILD_ORDER = ("encoder", "decoder", "prior", "adversary", "head")


def build_model(
    specs: Mapping[str, Part],
    row_shape: tuple[int, ...],
    clusters: int,
    outputs: int,
    seed: int,
    mixed: bool = False,
    uses_keras: bool = True,
) -> Context:
    """Build every part, and return the context that holds the model."""
    model = Model()
    context = Context(model, row_shape, 0, clusters, outputs, random_stream(seed), uses_keras=uses_keras)
    if uses_keras:
        load_keras()
        from deepcluster_core.device.backend import backend

        if mixed and backend.has_bfloat16():
            context = replace(context, training_dtype="bfloat16")
    for name in sorted(specs, key=lambda name: BUILD_ORDER.index(specs[name].kind)):
        spec = specs[name]
        model.generators[name] = random_stream(seed, "part", name)
        model.parts[name] = spec.build(replace(context, rng=model.generators[name]))
        model.kinds[name] = spec.kind
        if spec.kind == "encoder":
            context = replace(context, code_size=_code_size(model[name], spec, specs, context))
    return context


def _code_size(encoder: Any, spec: Part, specs: Mapping[str, Part], context: Context) -> int:
    if context.uses_keras:
        import keras

        rows = keras.Input(context.row_shape)
    else:
        rows = np.zeros((1, *context.row_shape), np.float32)
    shape = tuple(encoder(rows).shape)
    if len(shape) != 2:
        readers = ", ".join(f"'{other.name}'" for other in specs.values() if other is not spec)
        raise InputError(
            f"The encoder '{spec.name}' returns {len(shape)}-D codes, of the shape {shape[1:]} per row, "
            f"but {readers} can only read a flat vector per row. Flatten the encoder's output."
        )
    return shape[1]

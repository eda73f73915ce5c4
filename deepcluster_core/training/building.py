"""From the specs of parts to a model."""

from collections.abc import Mapping
from dataclasses import replace

import keras

from deepcluster_core.errors import InputError
from deepcluster_core.interfaces.model import Context, Model
from deepcluster_core.interfaces.parts import Part
from deepcluster_core.randomness import random_stream
from deepcluster_core.training.backend import backend

BUILD_ORDER = ("encoder", "decoder", "prior", "adversary", "head")


def build_model(
    specs: Mapping[str, Part], row_shape: tuple[int, ...], clusters: int, outputs: int, seed: int, mixed: bool = False
) -> Context:
    """Build every part, and return the context that holds the model."""
    model, dtype = Model(), "bfloat16" if mixed and backend.has_bfloat16() else "float32"
    context = Context(model, row_shape, 0, clusters, outputs, random_stream(seed), dtype)
    for name in sorted(specs, key=lambda name: BUILD_ORDER.index(specs[name].kind)):
        spec = specs[name]
        model.generators[name] = random_stream(seed, "part", name)
        model.parts[name] = spec.build(replace(context, rng=model.generators[name]))
        model.kinds[name] = spec.kind
        if spec.kind == "encoder":
            shape = tuple(model[name](keras.Input(row_shape)).shape)
            if len(shape) != 2:
                readers = ", ".join(f"'{other.name}'" for other in specs.values() if other is not spec)
                raise InputError(
                    f"The encoder '{spec.name}' returns {len(shape)}-D codes, of the shape {shape[1:]} per row, "
                    f"but {readers} can only read a flat vector per row. Flatten the encoder's output."
                )
            context = replace(context, code_size=shape[1])
    return context

"""The trained encoder as a model that needs nothing but Keras."""

import copy
import logging
from typing import Any

import numpy as np

from deepcluster_core.device.startup import in_float32
from deepcluster_core.errors import InputError
from deepcluster_core.model.predictor import Predictor

log = logging.getLogger("deepcluster")

TOLERANCE = 1e-2  # of the largest value; a GPU may multiply with few digits


def keras_encoder(predictor: Predictor) -> Any:
    """Return a copy of the first repeat's encoder. It takes raw rows if Keras can do all of the preprocessing."""
    [spec] = [part for part in predictor.parts.values() if part.kind == "encoder"]
    if not spec.trainable:
        raise InputError("This run trained no network, so it has no encoder. embeddings.npy has its rows' features.")

    network = predictor.networks[0]
    with in_float32(uses_keras=True):
        import keras

        layer = network.model.encoder
        apply = layer if isinstance(layer, keras.Model) else getattr(layer, "as_keras", None)
        if apply is None:
            raise InputError(f"The layer of '{spec.name}' is no keras.Model, and has no as_keras to make one.")

        rows = keras.Input(predictor.row_shape)
        encoder = keras.Model(rows, apply(rows), name="encoder")
        trial = np.random.default_rng(0).random((4, *predictor.row_shape), np.float32)
        ours, theirs = network.encode(trial), keras.ops.convert_to_numpy(encoder(trial))
        if not np.allclose(theirs, ours, rtol=0, atol=TOLERANCE * np.abs(ours).max()):
            raise InputError(f"The as_keras of '{spec.name}' gives other embeddings than its layer does.")
        return copy.deepcopy(_with_preprocessing(encoder, predictor))


def _with_preprocessing(encoder: Any, predictor: Predictor) -> Any:
    import keras

    x = raw = keras.Input(predictor.layout.shape)
    for transform, state in predictor.preprocessing.steps:
        x = transform.as_keras(x, state) if _has_its_own_as_keras(transform) else None
        if x is None:
            log.warning(
                f"Keras has no form of '{transform.name}', so this encoder takes preprocessed rows. "
                "In Python, load_run(RUN).preprocess(X) makes them."
            )
            return encoder
    log.info(f"The encoder takes raw rows of the shape {predictor.layout.shape}, and does their preprocessing itself.")
    return keras.Model(raw, encoder(x), name="embedding")


def _has_its_own_as_keras(transform: Any) -> bool:
    """A class that changes its parent's `apply` cannot use its parent's `as_keras`."""
    return next("as_keras" in vars(one) for one in type(transform).__mro__ if {"as_keras", "apply"} & set(vars(one)))

"""The reconstruction loss, input noise, and the pretrainer made of the two."""

import math
from collections.abc import Iterator
from typing import Any, Literal

from pydantic import Field

from deepcluster_core import (
    Augmentation,
    Batch,
    Columns,
    Context,
    Descent,
    Loss,
    Model,
    Need,
    Pretrainer,
    Share,
    Spec,
    Stage,
    Survey,
    Tensor,
    hookimpl,
)
from deepcluster_plugins.neighbours import Graph, draw_one

Error = Literal["squared", "cross_entropy"]

WIDE_ROW, WIDE_RATE = 784, 0.35  # a row of fewer values has fewer to spare


class Reconstruction(Loss):
    """How far the decoded code is from the clean row, summed over features."""

    name = "reconstruction"

    error: Error = "squared"
    """'cross_entropy' needs a decoder with 'output: sigmoid', and data from 0 to 1."""
    log: bool = False
    """Take the logarithm of the batch's mean error, so that other losses' weights suit any data."""
    graph: Graph | None = None
    """Compare with one of the row's neighbours instead, so that the code keeps only what neighbours share."""

    def needs(self) -> list[Need]:
        """Cross-entropy is computed from logits, where it cannot overflow."""
        if self.error == "squared":
            return [Need("decoder")]
        return [Need("decoder", "logits", "takes the decoder's logits for cross-entropy", "Give it 'output: sigmoid'.")]

    def refresh(self, survey: Survey) -> Columns:
        """Draw each row's neighbour for the round."""
        if self.graph is None:
            return {}
        near = survey.columns.get("reconstruction.near")
        if near is None:
            near = self.graph.neighbours(survey.x, survey.codes, survey.rng)
        return {"reconstruction.near": near, "reconstruction.target": draw_one(near, survey.rng)}

    def values(self, model: Model, batch: Batch) -> Tensor:
        """Return each row's error."""
        from keras import ops

        targets = batch.x if self.graph is None else batch.rows(batch.columns["reconstruction.target"])
        errors = self.errors(model, batch.codes(model), targets)
        return ops.broadcast_to(ops.log(ops.mean(errors) + 1e-8), errors.shape) if self.log else errors

    def errors(self, model: Model, z: Tensor, x: Tensor) -> Tensor:
        """Return the error of decoding each of these codes as its row."""
        from keras import ops

        if self.error == "squared":
            errors = ops.square(model.decoder(z) - x)
        else:
            logits = model.decoder.logits(z, training=model.name_of("decoder") in model.training)
            errors = ops.binary_crossentropy(x, logits, from_logits=True)
        return ops.sum(errors, axis=tuple(range(1, len(errors.shape))))


class Mask(Augmentation):
    """Set a random share of the values to 0, and scale up the rest so that the mean stays."""

    name = "mask"

    rate: Share | Literal["auto"] = 0.2
    """The share of values set to 0. 'auto' grows with the root of a row's values: 0.1 of 64, and 0.35 from 784 on."""

    def apply(self, x: Tensor, seed: Any) -> Tensor:
        """Return the masked rows."""
        import keras

        rate = self.rate
        if rate == "auto":
            rate = WIDE_RATE * math.sqrt(min(1, math.prod(x.shape[1:]) / WIDE_ROW))
        return keras.random.dropout(x, rate, seed=seed)


class Jitter(Augmentation):
    """Add Gaussian noise to every value."""

    name = "jitter"

    deviation: float = Field(default=0.3, ge=0)
    """The noise's standard deviation, in the units of the preprocessed rows."""

    def apply(self, x: Tensor, seed: Any) -> Tensor:
        """Return the noisy rows."""
        import keras

        return x + keras.random.normal(x.shape, stddev=self.deviation, seed=seed)


class Autoencoder(Descent, Pretrainer):
    """Train the encoder and the decoder to reconstruct the rows, optionally from masked ones."""

    name = "autoencoder"

    noise: Share | Literal["auto"] = 0.0
    """The rate of 'mask' on the input. Above 0, it is a denoising autoencoder."""
    error: Error = "squared"
    """As in 'reconstruction'."""
    graph: Graph | None = None
    """As in 'reconstruction'."""

    def needs(self) -> list[Need]:
        """An encoder with weights, and whatever its loss needs."""
        return [Need("encoder", trains=True), *Reconstruction(error=self.error).needs()]

    def stages(self, context: Context, x: Any) -> Iterator[Stage]:
        """Yield one end-to-end stage."""
        train = [context.model.name_of(kind) for kind in ("encoder", "decoder")]
        update = self.minimise(Reconstruction(error=self.error, graph=self.graph, using=train), train=train)
        yield Stage(self, {"autoencoder": update}, augment=[Mask(rate=self.noise)])


@hookimpl
def deepcluster_components() -> list[type[Spec]]:
    return [Reconstruction, Mask, Jitter, Autoencoder]

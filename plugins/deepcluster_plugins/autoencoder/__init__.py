"""The reconstruction loss, input noise, and the pretrainer made of the two."""

from collections.abc import Iterator
from typing import Any, Literal

from pydantic import Field

from deepcluster_core import (
    Augmentation,
    Batch,
    Context,
    Descent,
    Loss,
    Model,
    Need,
    Pretrainer,
    Share,
    Spec,
    Stage,
    Tensor,
    hookimpl,
)

Error = Literal["squared", "cross_entropy"]


class Reconstruction(Loss):
    """How far the decoded code is from the clean row, summed over features."""

    name = "reconstruction"

    error: Error = "squared"
    """'cross_entropy' needs a decoder with 'output: sigmoid', and data from 0 to 1."""
    log: bool = False
    """Take the logarithm of the batch's mean error, so that other losses' weights suit any data."""

    def needs(self) -> list[Need]:
        """Cross-entropy is computed from logits, where it cannot overflow."""
        if self.error == "squared":
            return [Need("decoder")]
        return [Need("decoder", "logits", "takes the decoder's logits for cross-entropy", "Give it 'output: sigmoid'.")]

    def values(self, model: Model, batch: Batch) -> Tensor:
        """Return each row's error."""
        from keras import ops

        errors = self.errors(model, batch.codes(model), batch.x)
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

    rate: Share = 0.2
    """The share of values set to 0."""

    def apply(self, x: Tensor, seed: Any) -> Tensor:
        """Return the masked rows."""
        import keras

        return keras.random.dropout(x, self.rate, seed=seed)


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

    noise: Share = 0.0
    """The share of input values that are masked. Above 0, it is a denoising autoencoder."""
    error: Error = "squared"
    """As in 'reconstruction'."""

    def needs(self) -> list[Need]:
        """Whatever its loss needs."""
        return Reconstruction(error=self.error).needs()

    def stages(self, context: Context, x: Any) -> Iterator[Stage]:
        """Yield one end-to-end stage."""
        train = [context.model.name_of(kind) for kind in ("encoder", "decoder")]
        update = self.minimise(Reconstruction(error=self.error, using=train), train=train)
        yield Stage(self, {"autoencoder": update}, augment=[Mask(rate=self.noise)])


@hookimpl
def deepcluster_components() -> list[type[Spec]]:
    return [Reconstruction, Mask, Jitter, Autoencoder]

"""The evidence lower bound."""

import math
from typing import Any, Literal

from pydantic import Field

from deepcluster_core import Batch, Loss, Model, Need, Tensor
from deepcluster_plugins.autoencoder import Reconstruction


class VariationalBound(Loss):
    """The negative evidence lower bound of VaDE: the error of a sampled code, and its divergence from the mixture."""

    name = "variational_bound"

    error: Literal["squared", "cross_entropy", "negative_binomial"] = "squared"
    """As in 'reconstruction'. The squared error is read as that of Gaussian noise, of the variance that fits best."""
    divergence: float = Field(default=1.0, ge=0)
    """The factor on the divergence. At 1 the loss is the bound."""

    def needs(self) -> list[Need]:
        """A posterior, a mixture to compare it with, and a decoder."""
        return [
            Need("encoder", "posterior", "samples from the posterior of the encoder"),
            Need("prior", "log_joint", "takes the density of each component of the prior"),
            *Reconstruction(error=self.error).needs(),
        ]

    def side_columns(self) -> list[str]:
        """Those of its error."""
        return Reconstruction(error=self.error).side_columns()

    def values(self, model: Model, batch: Batch) -> Tensor:
        """Return -log p(x | z) + the divergence, for one sample z per row."""
        import keras
        from keras import ops

        mean, log_variance = model.encoder.posterior(batch.view, training=model.name_of("encoder") in model.training)
        batch.encoded = mean
        z = mean + ops.exp(log_variance / 2) * keras.random.normal(mean.shape, seed=batch.seed)
        reconstruction = Reconstruction(error=self.error)
        errors = reconstruction.errors(model, z, reconstruction.own_targets(batch))
        if self.error == "squared":
            size = math.prod(batch.x.shape[1:])
            errors = size / 2 * (ops.log(2 * math.pi * ops.mean(errors) / size + 1e-8) + 1)
        return errors + self.divergence * divergence(model.prior, z, mean, log_variance)


def divergence(prior: Any, z: Tensor, mean: Tensor, log_variance: Tensor) -> Tensor:
    """Return the sum over k of g (KL(posterior, component k) + log(g / p(k))), where g = p(k | z)."""
    from keras import ops

    log_shares = ops.log_softmax(prior.log_joint(z))
    expected = prior.log_joint(mean, ops.exp(log_variance))
    entropy = ops.sum(log_variance + math.log(2 * math.pi * math.e), axis=1) / 2
    return ops.sum(ops.exp(log_shares) * (log_shares - expected), axis=1) - entropy

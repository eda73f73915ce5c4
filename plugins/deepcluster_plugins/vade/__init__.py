"""The variational encoder, and the bound of VaDE."""

import math
from typing import Any

from pydantic import Field

from deepcluster_core import Batch, Context, Loss, Model, Need, Spec, Tensor, hookimpl
from deepcluster_plugins.autoencoder import Error, Reconstruction
from deepcluster_plugins.mlp import Mlp


class Variational(Mlp):
    """An 'mlp' that also gives each code a variance. The code itself is the mean, so it pretrains like an 'mlp'."""

    name = "variational"
    provides = Mlp.provides | {"posterior"}

    def build(self, context: Context) -> Any:
        """Create the layers."""
        from deepcluster_plugins.vade.encoder import VariationalStack

        hidden = self.widths(context.row_shape)
        return VariationalStack(context.row_shape, hidden, (self.latent,), self.activations, context, self.dropout)


class VariationalBound(Loss):
    """The negative evidence lower bound of VaDE: the error of a sampled code, and its divergence from the mixture."""

    name = "variational_bound"

    error: Error = "squared"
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

    def values(self, model: Model, batch: Batch) -> Tensor:
        """Return -log p(x | z) + the divergence, for one sample z per row."""
        import keras
        from keras import ops

        mean, log_variance = model.encoder.posterior(batch.view, training=model.name_of("encoder") in model.training)
        batch.encoded = mean
        z = mean + ops.exp(log_variance / 2) * keras.random.normal(mean.shape, seed=batch.seed)
        errors = Reconstruction(error=self.error).errors(model, z, batch.x)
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


@hookimpl
def deepcluster_components() -> list[type[Spec]]:
    return [Variational, VariationalBound]

"""The likelihood, as a loss."""

from deepcluster_core import Batch, Loss, Model, Need, Tensor


class Likelihood(Loss):
    """The negative log-density of the codes under the prior."""

    name = "likelihood"

    def needs(self) -> list[Need]:
        """A prior with a density."""
        return [Need("prior", "log_density", "takes the density of the prior")]

    def values(self, model: Model, batch: Batch) -> Tensor:
        """Return -log p(z) for each row."""
        return -model.prior.log_density(batch.codes(model))

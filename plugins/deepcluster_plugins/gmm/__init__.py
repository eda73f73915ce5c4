"""The Gaussian mixture prior, and the two ways of moving it."""

from typing import Any, Literal

from pydantic import Field

from deepcluster_core import Batch, Context, Loss, Model, Need, Spec, Tensor, Update, Updater, hookimpl
from deepcluster_plugins.starts import StartedPrior


class Gmm(StartedPrior):
    """A Gaussian mixture over the codes, with a component per cluster and learned proportions.

    Fit it in a stage's 'init'. Then move it with 'online_em', or by gradient on 'likelihood'.
    """

    name = "gmm"
    provides = frozenset({"fit", "log_density", "log_joint", "sample", "centres", "distances", "em_step"})

    covariance: Literal["full", "diagonal", "tied"] = "full"
    """'tied' is one full matrix for all components."""
    floor: float = Field(default=0.03, gt=0, le=10)
    """Added to the variances when assigning, as a share of the codes' own spread. Density and samples leave it out."""
    em_steps: int = Field(default=0, ge=0, le=1_000)
    """Full EM steps after the start."""

    def build(self, context: Context) -> Any:
        """Create the mixture."""
        from deepcluster_plugins.gmm.mixture import Mixture

        return Mixture(self, context)


class Likelihood(Loss):
    """The negative log-density of the codes under the prior."""

    name = "likelihood"

    def needs(self) -> list[Need]:
        """A prior with a density."""
        return [Need("prior", "log_density", "takes the density of the prior")]

    def values(self, model: Model, batch: Batch) -> Tensor:
        """Return -log p(z) for each row."""
        return -model.prior.log_density(batch.codes(model))


class OnlineEm(Update):
    """Move the prior a small step towards the EM estimate from each batch."""

    name = "online_em"

    rate: float = Field(default=0.02, gt=0, le=1)
    """The batch's share in the running statistics."""

    def needs(self) -> list[Need]:
        """A prior that knows its EM step."""
        return [Need("prior", "em_step", "takes EM steps on the prior", trains=True)]

    def build(self, context: Context) -> Updater:
        """Bind the step to the model."""
        return _EmStep(context.model, self.rate)


class _EmStep(Updater):
    def __init__(self, model: Model, rate: float) -> None:
        self.model, self.rate = model, rate

    def step(self, batch: Batch) -> dict[str, Tensor]:
        return {"likelihood": -self.model.prior.em_step(batch.codes(self.model), self.rate)}


@hookimpl
def deepcluster_components() -> list[type[Spec]]:
    return [Gmm, Likelihood, OnlineEm]

"""The prior and its options."""

from typing import Any, Literal

from pydantic import Field

from deepcluster_core import Context
from deepcluster_core.toolkit import StartedPrior

from .mixture import Mixture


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
    """Full EM steps after the start. They run on the backend, so with any the run imports Keras."""

    def needs_keras(self) -> bool:
        """Its layer is portable. Full EM steps are heavy, so they go to the backend, which may have a GPU."""
        return self.em_steps > 0

    def build(self, context: Context) -> Any:
        """Create the mixture."""
        return Mixture(self, context)

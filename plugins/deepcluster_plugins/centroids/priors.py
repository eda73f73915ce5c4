"""The two priors and their options."""

from typing import Any, Literal

from pydantic import Field

from deepcluster_core import Context
from deepcluster_core.toolkit import StartedPrior

from .layers import CentroidLayer, StudentLayer


class _Points(StartedPrior):
    provides = frozenset({"fit", "centres", "distances", "move_centres"})

    metric: Literal["whitened", "euclidean"] = "whitened"
    """'whitened' is a linear map, fixed in 'init', that makes the starting clusters round and of radius 1."""


class Centroids(_Points):
    """A centroid per cluster. A row belongs to the nearest, with the confidence of equal, round Gaussians.

    With 'start: kmeans' and 'metric: euclidean', fitting it in 'init' is k-means.
    """

    name = "centroids"

    softness: float = Field(default=1.0, gt=0)
    """A factor on the Gaussians' variance. Softer assignments let a loss on them reach more rows."""

    def needs_keras(self) -> bool:
        """Its layer is portable."""
        return False

    def build(self, context: Context) -> Any:
        """Create the centroids."""
        return CentroidLayer(self, context)


class StudentT(_Points):
    """A centroid per cluster, with the heavy-tailed soft assignments of DEC."""

    name = "student_t"

    freedom: float = Field(default=1.0, gt=0)
    """The degrees of freedom. More gives lighter tails."""

    def needs_keras(self) -> bool:
        """Its layer is portable."""
        return False

    def build(self, context: Context) -> Any:
        """Create the centroids."""
        return StudentLayer(self, context)

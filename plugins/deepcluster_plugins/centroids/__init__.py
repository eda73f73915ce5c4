"""Priors that are a point per cluster, the k-means loss, and the running means that move the points."""

from typing import Any, Literal

from pydantic import Field

from deepcluster_core import Batch, Columns, Context, Loss, Model, Need, Spec, Survey, Tensor, Update, Updater, hookimpl
from deepcluster_plugins.starts import StartedPrior

DISTANCES = Need("prior", "distances", "measures the distances to the centres of the prior")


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

    def build(self, context: Context) -> Any:
        """Create the centroids."""
        from deepcluster_plugins.centroids.layers import CentroidLayer

        return CentroidLayer(self, context)


class StudentT(_Points):
    """A centroid per cluster, with the heavy-tailed soft assignments of DEC."""

    name = "student_t"

    freedom: float = Field(default=1.0, gt=0)
    """The degrees of freedom. More gives lighter tails."""

    def build(self, context: Context) -> Any:
        """Create the centroids."""
        from deepcluster_plugins.centroids.layers import StudentLayer

        return StudentLayer(self, context)


class Kmeans(Loss):
    """Half the squared distance from each code to the centre of its clean row's cluster, as in DCN.

    Alone it shrinks all codes to a point, so pair it with 'reconstruction'.
    """

    name = "kmeans"

    def needs(self) -> list[Need]:
        """Centres to measure from."""
        return [DISTANCES]

    def refresh(self, survey: Survey) -> Columns:
        """Assign the rows."""
        return {"kmeans_cluster": survey.per_code(survey.model.prior.probabilities).argmax(axis=1)}

    def values(self, model: Model, batch: Batch) -> Tensor:
        """Return each row's d / 2."""
        from keras import ops

        distances = model.prior.distances(batch.codes(model))
        return ops.take_along_axis(distances, batch.columns["kmeans_cluster"][:, None], axis=1)[:, 0] / 2


class OnlineKmeans(Update):
    """Keep each centroid at the running mean of the codes that were nearest to it.

    A centroid that no code has chosen for two epochs moves to the batch's worst-served code.
    """

    name = "online_kmeans"

    count: float = Field(default=100.0, ge=0)
    """The number of codes that a centroid's starting place counts as."""
    memory: float = Field(default=2_000.0, gt=0)
    """The most codes that its past counts as, so that it keeps up with a changing encoder."""

    def needs(self) -> list[Need]:
        """Centres that can be moved."""
        return [Need("prior", "move_centres", "moves the centres of the prior to running means", trains=True)]

    def build(self, context: Context) -> Updater:
        """Create the counts."""
        from deepcluster_plugins.centroids.layers import RunningMeans

        return RunningMeans(self, context)


@hookimpl
def deepcluster_components() -> list[type[Spec]]:
    return [Centroids, StudentT, Kmeans, OnlineKmeans]

"""The update that moves centroids to running means."""

from pydantic import Field

from deepcluster_core import Context, Need, Update, Updater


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
        from .running_means import RunningMeans

        return RunningMeans(self, context)

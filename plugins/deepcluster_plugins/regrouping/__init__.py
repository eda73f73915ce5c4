"""Moving whole styles to the cluster that their neighbours are in."""

from deepcluster_core import Batch, Columns, Loss, Model, Need, Spec, Survey, Tensor, hookimpl
from deepcluster_plugins.neighbours import Graph, Nearest


class Regroup(Loss):
    """The cross-entropy to the current clusters, after tight groups of rows have moved along the neighbour graph.

    A loss on pairs cannot move a rare style, such as crossed sevens, as each of its rows is held by the others.
    """

    name = "regroup"

    graph: Graph = Nearest(count=10)
    """Gives each row's neighbours, once, at the start of the stage."""

    def needs(self) -> list[Need]:
        """Assignments to correct."""
        return [Need("prior", why="corrects the assignments of the prior")]

    def refresh(self, survey: Survey) -> Columns:
        """Regroup the rows as the prior now assigns them."""
        from deepcluster_plugins.regrouping.moves import regrouped

        if (near := survey.columns.get("regroup.near")) is None:
            near = self.graph.neighbours(survey.x, survey.codes, survey.rng)
        assigned = survey.per_code(survey.model.prior.probabilities).argmax(axis=1)
        return {"regroup.near": near, "regroup.cluster": regrouped(assigned, near, survey.rng)}

    def values(self, model: Model, batch: Batch) -> Tensor:
        """Return -log p of each row's new cluster."""
        from keras import ops

        chosen = batch.columns["regroup.cluster"][:, None]
        return -ops.log(
            ops.take_along_axis(model.prior.probabilities(batch.codes(model)), chosen, axis=1)[:, 0] + 1e-30
        )


@hookimpl
def deepcluster_components() -> list[type[Spec]]:
    return [Regroup]

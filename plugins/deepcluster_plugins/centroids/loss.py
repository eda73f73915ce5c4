"""The k-means loss."""

from deepcluster_core import Batch, Columns, Loss, Model, Need, Survey, Tensor


class Kmeans(Loss):
    """Half the squared distance from each code to the centre of its clean row's cluster, as in DCN.

    Alone it shrinks all codes to a point, so pair it with 'reconstruction'.
    """

    name = "kmeans"

    def needs(self) -> list[Need]:
        """Centres to measure from."""
        return [Need("prior", "distances", "measures the distances to the centres of the prior")]

    def refresh(self, survey: Survey) -> Columns:
        """Assign the rows."""
        return {"kmeans_cluster": survey.per_code(survey.model.prior.probabilities).argmax(axis=1)}

    def values(self, model: Model, batch: Batch) -> Tensor:
        """Return each row's d / 2."""
        from keras import ops

        distances = model.prior.distances(batch.codes(model))
        return ops.take_along_axis(distances, batch.columns["kmeans_cluster"][:, None], axis=1)[:, 0] / 2

"""Deep k-Means (Moradi Fard, Thonet and Gaussier, 2020) as a dcluster plugin."""

from pathlib import Path

from pydantic import Field

from deepcluster_core import Batch, Loss, Model, Need, Tensor, hookimpl


class SoftKmeans(Loss):
    """The squared distances to the centres, weighted by softmax(-sharpness x distance). The gradient trains both."""

    name = "soft_kmeans"

    sharpness: float = Field(default=10.0, ge=0)
    """At 0 the loss is the mean distance. It tends to that of k-means as this grows."""

    def needs(self) -> list[Need]:
        return [Need("prior", "distances", "measures the distances to the centres of the prior")]

    def values(self, model: Model, batch: Batch) -> Tensor:
        from keras import ops

        distances = model.prior.distances(batch.codes(model))
        return ops.sum(ops.softmax(-self.sharpness * distances) * distances, axis=1)


@hookimpl
def deepcluster_recipes() -> list[Path]:
    return [Path(__file__).parent]

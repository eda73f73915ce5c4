"""The loss of a classifier."""

from deepcluster_core import Batch, Loss, Model, Need, Tensor


class Classify(Loss):
    """The head's own error against the labels. A stage with this loss trains on the labelled rows only."""

    name = "classify"
    supervised = True

    def needs(self) -> list[Need]:
        """A head that says how wrong it is."""
        return [Need("head", "error", "trains the head by gradient")]

    def values(self, model: Model, batch: Batch) -> Tensor:
        """Return each row's error."""
        return model.head.error(model.head(batch.codes(model)), batch.columns["label"])

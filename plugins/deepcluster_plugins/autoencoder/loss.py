"""The reconstruction loss."""

from typing import Literal

from deepcluster_core import Batch, Columns, Graph, Loss, Model, Need, Survey, Tensor
from deepcluster_core.toolkit import draw_neighbour

Error = Literal["squared", "cross_entropy"]


class Reconstruction(Loss):
    """How far the decoded code is from the clean row, summed over features."""

    name = "reconstruction"

    error: Error = "squared"
    """'cross_entropy' needs a decoder with 'output: sigmoid', and data from 0 to 1."""
    log: bool = False
    """Take the logarithm of the batch's mean error, so that other losses' weights suit any data."""
    graph: Graph | None = None
    """Compare with one of the row's neighbours instead, so that the code keeps only what neighbours share."""

    def needs(self) -> list[Need]:
        """Cross-entropy is computed from logits, where it cannot overflow."""
        if self.error == "squared":
            return [Need("decoder")]
        return [Need("decoder", "logits", "takes the decoder's logits for cross-entropy", "Give it 'output: sigmoid'.")]

    def refresh(self, survey: Survey) -> Columns:
        """Draw each row's neighbour for the round."""
        if self.graph is None:
            return {}
        near = survey.columns.get("reconstruction.near")
        if near is None:
            near = self.graph.neighbours(survey.x, survey.codes, survey.rng)
        return {"reconstruction.near": near, "reconstruction.target": draw_neighbour(near, survey.rng)}

    def values(self, model: Model, batch: Batch) -> Tensor:
        """Return each row's error."""
        from keras import ops

        targets = batch.x if self.graph is None else batch.rows(batch.columns["reconstruction.target"])
        errors = self.errors(model, batch.codes(model), targets)
        return ops.broadcast_to(ops.log(ops.mean(errors) + 1e-8), errors.shape) if self.log else errors

    def errors(self, model: Model, z: Tensor, x: Tensor) -> Tensor:
        """Return the error of decoding each of the codes `z` as its row of `x`. Other losses may call this."""
        from keras import ops

        if self.error == "squared":
            errors = ops.square(model.decoder(z) - x)
        else:
            logits = model.decoder.logits(z, training=model.name_of("decoder") in model.training)
            errors = ops.binary_crossentropy(x, logits, from_logits=True)
        return ops.sum(errors, axis=tuple(range(1, len(errors.shape))))

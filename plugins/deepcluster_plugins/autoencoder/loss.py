"""The reconstruction loss."""

from typing import Literal, Self

from pydantic import model_validator

from deepcluster_core import Batch, Columns, Graph, InputError, Loss, Model, Need, Survey, Tensor
from deepcluster_core.toolkit import draw_neighbour

Error = Literal["squared", "cross_entropy", "negative_binomial"]

DISPERSION = 10.0  # of the negative binomial: its variance is mean + mean^2 / this


class Reconstruction(Loss):
    """How far the decoded code is from the clean row, summed over features."""

    name = "reconstruction"

    error: Error = "squared"
    """'cross_entropy' needs a decoder with 'output: sigmoid', and data from 0 to 1.

    'negative_binomial' compares with the side column 'counts'. The decoder gives each gene's share of them, as logits.
    """
    log: bool = False
    """Take the logarithm of the batch's mean error, so that other losses' weights suit any data."""
    graph: Graph | None = None
    """Compare with one of the row's neighbours instead, so that the code keeps only what neighbours share."""

    @model_validator(mode="after")
    def _own_counts_only(self) -> Self:
        if self.graph and self.error == "negative_binomial":
            raise ValueError("'negative_binomial' compares with the row's own counts, so it takes no 'graph'.")
        return self

    def needs(self) -> list[Need]:
        """Cross-entropy is computed from logits, where it cannot overflow."""
        if self.error == "squared":
            return [Need("decoder")]
        if self.error == "negative_binomial":
            return [Need("decoder", "linear_output", "decodes the logits of counts", "Give it 'output: linear'.")]
        return [Need("decoder", "logits", "takes the decoder's logits for cross-entropy", "Give it 'output: sigmoid'.")]

    def side_columns(self) -> list[str]:
        """The negative binomial needs the raw counts."""
        return ["counts"] if self.error == "negative_binomial" else []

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

        targets = self.own_targets(batch) if self.graph is None else batch.rows(batch.columns["reconstruction.target"])
        errors = self.errors(model, batch.codes(model), targets)
        return ops.broadcast_to(ops.log(ops.mean(errors) + 1e-8), errors.shape) if self.log else errors

    def own_targets(self, batch: Batch) -> Tensor:
        """Return what the decoded rows are compared with: the clean rows, or their counts."""
        return batch.side["counts"] if self.side_columns() else batch.x

    def errors(self, model: Model, z: Tensor, x: Tensor) -> Tensor:
        """Return the error of decoding each of the codes `z` as its row of `x`. Other losses may call this."""
        from keras import ops

        if self.error == "squared":
            errors = ops.square(model.decoder(z) - x)
        elif self.error == "negative_binomial":
            errors = _count_deviance(model.decoder(z), ops.cast(x, "float32"))
        else:
            logits = model.decoder.logits(z, training=model.name_of("decoder") in model.training)
            errors = ops.binary_crossentropy(x, logits, from_logits=True)
        return ops.sum(errors, axis=tuple(range(1, len(errors.shape))))


def _count_deviance(logits: Tensor, counts: Tensor) -> Tensor:
    """Return each count's negative log-likelihood, less that of a perfect fit. So it is never negative."""
    from keras import ops

    if logits.shape != counts.shape:
        raise InputError("'negative_binomial' decodes a value for each gene, so no transform may change their number.")
    log_means = ops.log_softmax(logits) + ops.log(ops.sum(counts, axis=1, keepdims=True) + 1e-8)
    spread = ops.log(ops.exp(log_means) + DISPERSION) - ops.log(counts + DISPERSION)
    return counts * (ops.log(counts + 1e-8) - log_means) + (counts + DISPERSION) * spread

"""The adversary's loss, and the encoder's."""

from typing import Literal

from deepcluster_core import Batch, Loss, Model, Need, Tensor


class Discriminate(Loss):
    """The adversary's cross-entropy, with the data's codes as positives and the prior's samples as negatives."""

    name = "discriminate"

    def needs(self) -> list[Need]:
        """An adversary, and a prior to draw from."""
        return [Need("adversary"), Need("prior", "sample", "samples from the prior")]

    def values(self, model: Model, batch: Batch) -> Tensor:
        """Return -(log A(code) + log(1 - A(sample))) / 2."""
        from keras import ops

        codes = batch.codes(model)
        samples = model.prior.sample(codes.shape[0], batch.seed)
        return (ops.softplus(-model.adversary(codes)) + ops.softplus(model.adversary(samples))) / 2


class Fool(Loss):
    """The encoder's side of the game: make the codes pass for samples of the prior."""

    name = "fool"

    form: Literal["non_saturating", "minimax"] = "non_saturating"
    """'minimax' reverses the adversary's own loss; its gradient fades as the adversary wins."""

    def needs(self) -> list[Need]:
        """An adversary to fool."""
        return [Need("adversary")]

    def values(self, model: Model, batch: Batch) -> Tensor:
        """Return -log(1 - A(code)), or for 'minimax' log A(code) / 2."""
        from keras import ops

        logits = model.adversary(batch.codes(model))
        return ops.softplus(logits) if self.form == "non_saturating" else -ops.softplus(-logits) / 2

"""The discriminator, and the two sides of its game with the encoder."""

from typing import Any, Literal

from deepcluster_core import Adversary, Batch, Context, Loss, Model, Need, Spec, Tensor, Widths, hookimpl


class Discriminator(Adversary):
    """A small leaky-ReLU network that tells the data's codes from the prior's samples.

    In a stage's 'init', it learns to standardise its input, so that its rate suits any encoder.
    """

    name = "discriminator"
    provides = frozenset({"fit"})

    hidden: Widths = [100, 10]
    """The widths of the layers before the logit."""

    def build(self, context: Context) -> Any:
        """Create the layers."""
        from deepcluster_plugins.discriminator.network import Critic

        return Critic(self.hidden, context)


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


@hookimpl
def deepcluster_components() -> list[type[Spec]]:
    return [Discriminator, Discriminate, Fool]

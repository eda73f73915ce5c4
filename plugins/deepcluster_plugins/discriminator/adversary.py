"""The adversary and its options."""

from typing import Any

from deepcluster_core import Adversary, Context, Widths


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
        from .layer import Critic

        return Critic(self.hidden, context)

"""The three heads and their options."""

from typing import Any

from deepcluster_core import Context, Head, Need, Share


class Softmax(Head):
    """A linear layer with a softmax over the classes. Its error is the cross-entropy."""

    name = "softmax"
    provides = frozenset({"error"})

    dropout: Share = 0.0
    """The share of the code that is dropped in training."""
    smoothing: Share = 0.0
    """The share of each label's probability that is spread over all classes."""

    def build(self, context: Context) -> Any:
        """Create the layer."""
        from .softmax import SoftmaxLayer

        return SoftmaxLayer(self.dropout, self.smoothing, context)


class Interval(Head):
    """One linear unit, whose range is cut into an interval per class. Its error is the squared distance to a target.

    The targets run evenly from 0 to 1, in the sorted order of the class names. The cuts lie halfway between
    them until a later stage's 'init' fits them on the training rows.
    """

    name = "interval"
    provides = frozenset({"error", "fit"})
    supervised = True

    def build(self, context: Context) -> Any:
        """Create the unit."""
        from .interval import IntervalLayer

        return IntervalLayer(context)


class NamedClusters(Head):
    """Give each of the prior's clusters the commonest class among its training rows. Fit it in 'init'."""

    name = "named_clusters"
    provides = frozenset({"fit"})
    supervised = True
    starts_empty = True

    using: list[str] = []
    """The prior, where the model has several."""

    def needs(self) -> list[Need]:
        """The clusters to name."""
        return [Need("prior", why="names the clusters of the prior")]

    def build(self, context: Context) -> Any:
        """Create the table of names."""
        from .naming import NamingLayer

        return NamingLayer(context.model.choosing(self.using).prior, context)

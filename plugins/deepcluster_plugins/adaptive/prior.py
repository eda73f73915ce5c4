"""The prior and its options."""

from typing import Any

from pydantic import Field

from deepcluster_core import Context, Prior

from .layer import PointsLayer


class Adaptive(Prior):
    """K-means, refined as Gaussians of one shape and any size; or clusters of any shape, if the rows plainly have them.

    The second are found along the neighbour graph, and traced by many points each.
    """

    name = "adaptive"
    provides = frozenset({"fit"})
    starts_empty = True

    shapes: float = Field(default=0.15, ge=0, le=1)
    """Follow the graph only if it cuts less than this share of what the Gaussians cut. 0 is never."""
    floor: float = Field(default=0.03, gt=0, le=100)
    """Added to the Gaussians' variances, as a share of the codes' own. More keeps them closer to k-means."""
    tries: int = Field(default=30, ge=1, le=100)
    """Starts of k-means to choose among, by the lowest inertia."""

    def needs_keras(self) -> bool:
        """Its layer is portable."""
        return False

    def build(self, context: Context) -> Any:
        """Create the points."""
        return PointsLayer(self, context)

"""A prior for clusters of any shape."""

from typing import Any

from pydantic import Field

from deepcluster_core import Context, Spec, hookimpl
from deepcluster_plugins.starts import StartedPrior


class Prototypes(StartedPrior):
    """Many points per cluster, which trace its shape. A row belongs to the cluster of the nearest."""

    name = "prototypes"
    provides = frozenset({"fit"})

    points: int = Field(default=40, ge=1, le=1_000)
    """The most per cluster."""

    def build(self, context: Context) -> Any:
        """Create the points."""
        from deepcluster_plugins.prototypes.layer import PrototypeLayer

        return PrototypeLayer(self, context)


@hookimpl
def deepcluster_components() -> list[type[Spec]]:
    return [Prototypes]

"""Choosing the number of clusters."""

from .separation import Separation
from .silhouette_gap import SilhouetteGap

__all__ = ["Separation", "SilhouetteGap"]

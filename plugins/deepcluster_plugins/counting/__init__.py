"""Choosing the number of clusters."""

from .alternatives import Alternatives
from .separation import Separation
from .silhouette_gap import SilhouetteGap

__all__ = ["Alternatives", "Separation", "SilhouetteGap"]

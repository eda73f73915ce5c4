"""Clustering with a few labels, or with pairs that do or do not belong together."""

from .loss import FollowHints
from .prior import Hinted

__all__ = ["FollowHints", "Hinted"]

"""Clustering with a few labels, or with pairs that do or do not belong together."""

from .loss import FollowHints
from .prior import HintVote

__all__ = ["FollowHints", "HintVote"]

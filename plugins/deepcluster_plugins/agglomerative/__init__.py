"""Agglomerative clustering and a triplet loss in turns, in the style of JULE."""

from .loss import Agglomerative

__all__ = ["Agglomerative"]

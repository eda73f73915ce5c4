"""Priors that fit themselves to the rows, with no training by steps."""

from .consensus import Consensus
from .prior import Adaptive

__all__ = ["Adaptive", "Consensus"]

"""Learning from pairs of rows that belong together: a row and a neighbour, each changed at random."""

from .losses import MutualInformation, NeighbourContrast
from .pretrainer import Contrastive

__all__ = ["Contrastive", "MutualInformation", "NeighbourContrast"]

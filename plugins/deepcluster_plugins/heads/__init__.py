"""Three ways from a code to a class, and the loss that trains two of them."""

from .loss import Classify
from .parts import Interval, NamedClusters, Softmax

__all__ = ["Classify", "Interval", "NamedClusters", "Softmax"]

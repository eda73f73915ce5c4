"""The Gaussian mixture prior, and the two ways of moving it."""

from .loss import Likelihood
from .prior import Gmm
from .update import OnlineEm

__all__ = ["Gmm", "Likelihood", "OnlineEm"]

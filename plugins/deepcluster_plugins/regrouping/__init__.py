"""Moving whole styles to the cluster that their neighbours are in."""

from .loss import Regroup

__all__ = ["Regroup"]

"""The variational encoder, and the bound of VaDE."""

from .encoder import Variational
from .loss import VariationalBound

__all__ = ["Variational", "VariationalBound"]

"""Well-known data sets, by name."""

from .sources import Digits, FashionMnist, Mnist

__all__ = ["Digits", "FashionMnist", "Mnist"]

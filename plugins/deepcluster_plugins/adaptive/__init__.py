"""A prior that takes the simple model unless the rows clearly call for another."""

from .prior import Adaptive

__all__ = ["Adaptive"]

"""Counts of genes in cells: reading them, and making features of them."""

from .source import Counts
from .transform import LogCounts

__all__ = ["Counts", "LogCounts"]

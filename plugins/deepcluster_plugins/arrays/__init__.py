"""NumPy's own files."""

from .source import Array

__all__ = ["Array"]

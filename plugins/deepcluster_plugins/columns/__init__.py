"""From a table's columns to numbers."""

from .transform import TableColumns

__all__ = ["TableColumns"]

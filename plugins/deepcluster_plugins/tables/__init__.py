"""Tables: delimited text, JSON Lines, Parquet and Excel."""

from .source import Table, TableParts

__all__ = ["Table", "TableParts"]

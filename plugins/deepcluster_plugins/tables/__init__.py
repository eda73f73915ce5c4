"""Tables: delimited text, Parquet and Excel."""

from .source import Table

__all__ = ["Table"]

"""Folders of images."""

from .source import Images

__all__ = ["Images"]

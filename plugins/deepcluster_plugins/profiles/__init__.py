"""What sets each cluster apart, in the data's own terms."""

from .evaluator import Profiles

__all__ = ["Profiles"]

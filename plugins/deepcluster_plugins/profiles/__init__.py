"""What sets each cluster apart, in the data's own terms."""

from .evaluator import Profiles
from .naming import Naming

__all__ = ["Naming", "Profiles"]

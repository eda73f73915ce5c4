"""Pictures of what a model has learned."""

from .code_space import CodeSpace
from .decoded_centroids import DecodedCentroids
from .filters import Filters

__all__ = ["CodeSpace", "DecodedCentroids", "Filters"]

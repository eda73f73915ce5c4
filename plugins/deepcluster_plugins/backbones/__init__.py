"""Pretrained networks as preprocessing."""

from .text_features import TextFeatures
from .transforms import Dinov2, SentenceEmbedding

__all__ = ["Dinov2", "SentenceEmbedding", "TextFeatures"]

"""Pretrained networks as preprocessing. They need the extra `backbones`."""

from .transforms import Dinov2, SentenceEmbedding

__all__ = ["Dinov2", "SentenceEmbedding"]

"""A convolutional encoder, and the decoder that mirrors it."""

from .parts import Conv, ConvMirror

__all__ = ["Conv", "ConvMirror"]

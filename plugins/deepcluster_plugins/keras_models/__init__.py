"""A user's own Keras model as the encoder or the decoder."""

from .parts import KerasDecoder, KerasEncoder

__all__ = ["KerasDecoder", "KerasEncoder"]

"""The discriminator, and the two sides of its game with the encoder."""

from .adversary import Discriminator
from .losses import Discriminate, Fool

__all__ = ["Discriminate", "Discriminator", "Fool"]

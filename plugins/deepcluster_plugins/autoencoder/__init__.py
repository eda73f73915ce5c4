"""The reconstruction loss, input noise, and the pretrainer made of the two."""

from .loss import Reconstruction
from .noise import Jitter, Mask
from .pretrainer import Autoencoder

__all__ = ["Autoencoder", "Jitter", "Mask", "Reconstruction"]

"""The stacked denoising autoencoder."""

from .pretrainer import DenoisingStack

__all__ = ["DenoisingStack"]

"""A stack of restricted Boltzmann machines, as the pretrainer of a multilayer perceptron."""

from .pretrainer import RbmStack

__all__ = ["RbmStack"]

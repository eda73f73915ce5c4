"""Well-known data sets, by name."""

from .sources import Cifar10, Digits, FashionMnist, Kmnist, Mnist, Usps

__all__ = ["Cifar10", "Digits", "FashionMnist", "Kmnist", "Mnist", "Usps"]

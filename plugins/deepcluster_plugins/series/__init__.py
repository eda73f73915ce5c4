"""Time series: reading them, describing their shapes, and a network for them."""

from .encoder import SeriesConv
from .kernels import RandomKernels
from .scaling import StandardiseSeries
from .source import Series
from .warp import TimeWarp

__all__ = ["RandomKernels", "Series", "SeriesConv", "StandardiseSeries", "TimeWarp"]

"""Files of arrays: NumPy's, HDF5 and MATLAB's."""

from .source import Array

__all__ = ["Array"]

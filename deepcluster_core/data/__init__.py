"""Rows, labels, splits and preprocessing, in NumPy."""

"""Rows, labels and splits, in NumPy."""

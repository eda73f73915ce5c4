"""NumPy under the names of `keras.ops`. This has the functions that NumPy lacks; it passes the others through."""

from typing import Any

import numpy as np

inv = np.linalg.inv
cholesky = np.linalg.cholesky
convert_to_tensor = cast = np.asarray
convert_to_numpy = stop_gradient = np.asarray


def __getattr__(name: str) -> Any:
    return getattr(np, name)


def relu(x: np.ndarray) -> np.ndarray:
    return np.maximum(x, 0)


def logsumexp(x: np.ndarray, axis: int | None = None, keepdims: bool = False) -> np.ndarray:
    peak = np.max(x, axis=axis, keepdims=True)
    peak = np.where(np.isfinite(peak), peak, 0)
    logs = peak + np.log(np.sum(np.exp(x - peak), axis=axis, keepdims=True))
    return logs if keepdims else np.squeeze(logs, axis)


def log_softmax(x: np.ndarray, axis: int = -1) -> np.ndarray:
    shifted = x - np.max(x, axis=axis, keepdims=True)
    return shifted - logsumexp(shifted, axis, keepdims=True)


def softmax(x: np.ndarray, axis: int = -1) -> np.ndarray:
    powers = np.exp(x - np.max(x, axis=axis, keepdims=True))
    return powers / np.sum(powers, axis=axis, keepdims=True)


def one_hot(x: np.ndarray, num_classes: int) -> np.ndarray:
    return np.eye(num_classes, dtype=np.float32)[x]


def solve_triangular(a: np.ndarray, b: np.ndarray, lower: bool = False) -> np.ndarray:
    return np.linalg.solve(np.tril(a) if lower else np.triu(a), b)

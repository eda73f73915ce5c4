"""Choosing a backend, and importing Keras without its start-up noise."""

import contextlib
import functools
import logging
import os
import shutil
import sys
from collections.abc import Iterator
from importlib.util import find_spec

from deepcluster_core.device.cards import cards
from deepcluster_core.errors import InputError

log = logging.getLogger("deepcluster")

BACKENDS = ("tensorflow", "jax")
CUDA_EXTRAS = {"tensorflow": "cuda", "jax": "jax-cuda"}
SETTINGS = {
    "TF_ENABLE_ONEDNN_OPTS": "1",  # faster, and off by default on AMD processors
    # Take GPU memory as needed, so that the runs of a sweep can share a card.
    "TF_FORCE_GPU_ALLOW_GROWTH": "true",
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
}


def choose_backend() -> str:
    """Return the backend that KERAS_BACKEND names, or else the first one installed."""
    name = os.environ.get("KERAS_BACKEND") or next(filter(find_spec, BACKENDS), BACKENDS[0])
    if name not in BACKENDS:
        raise InputError(f"KERAS_BACKEND is '{name}', but dcluster runs on 'tensorflow' or 'jax'.")
    if not find_spec(name):
        raise InputError(f"The backend '{name}' is not installed. Install it with: pip install {name}")
    return name


@functools.cache
def load_keras() -> str:
    """Import Keras on the chosen backend, and return the name of the device that it will use."""
    os.environ["KERAS_BACKEND"] = choose_backend()
    for name, value in SETTINGS.items():
        os.environ.setdefault(name, value)
    if threads := os.environ.get("OMP_NUM_THREADS"):  # how joblib shares the cores among its workers
        os.environ.setdefault("TF_NUM_INTRAOP_THREADS", threads)
        os.environ.setdefault("TF_NUM_INTEROP_THREADS", threads)
    debugging = log.isEnabledFor(logging.DEBUG)
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "0" if debugging else "3")
    with contextlib.nullcontext() if debugging else _muted_stderr():
        from deepcluster_core.device.backend import backend

        device = backend.device()
    if caveat := backend.caveat() or _unused_card(device):
        log.warning(caveat)
    return device


@contextlib.contextmanager
def in_float32(uses_keras: bool) -> Iterator[None]:
    """Set aside a global policy of mixed precision, which a user's program may have for its own models."""
    if not uses_keras:
        yield
        return
    load_keras()
    from keras import config

    before = config.dtype_policy()
    config.set_dtype_policy("float32")
    try:
        yield
    finally:
        config.set_dtype_policy(before)


def describe_device(uses_keras: bool) -> tuple[str, str]:
    """Return where a model computes, and with which library."""
    return (load_keras(), choose_backend()) if uses_keras else ("CPU", "numpy")


def _unused_card(device: str) -> str | None:
    """Without this, a broken CUDA set-up would show only in the time that a run takes."""
    if device != "CPU" or os.environ.get("JAX_PLATFORMS") == "cpu":
        return None
    if sys.platform != "linux" or not shutil.which("nvidia-smi") or not cards():  # only Linux has the CUDA extras
        return None
    name = choose_backend()
    return (
        f"There is an NVIDIA card, but {name} cannot use it, so this runs on the CPU. In a clone: "
        f'pip install ".[{CUDA_EXTRAS[name]}]". --debug shows what {name} reports, '
        'and CUDA_VISIBLE_DEVICES="" hides the card.'
    )


@contextlib.contextmanager
def _muted_stderr() -> Iterator[None]:
    """Native libraries write notices straight to descriptor 2, where no logging setting reaches."""
    sys.stderr.flush()
    original = os.dup(2)
    try:
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        sys.stderr.flush()
        os.dup2(original, 2)
        os.close(original)

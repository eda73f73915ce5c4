"""Conformance checks, for the authors of plugins. They raise `AssertionError` with advice."""

import os
import pickle
import subprocess
import sys
from collections.abc import Mapping, Sequence
from importlib.util import find_spec

from deepcluster_core.data.rows import Rows
from deepcluster_core.device.startup import BACKENDS, choose_backend, load_keras
from deepcluster_core.interfaces.parts import Part
from deepcluster_core.interfaces.spec import Spec

__all__ = ["check_components"]

IN_ANOTHER_PROCESS = """
import pickle, sys
from deepcluster_core.testing import check_components
_, components, options = pickle.load(sys.stdin.buffer)
check_components(*components, **options)
"""


def check_components(
    *components: Spec | type[Spec],
    x: Rows = None,
    parts: Mapping[str, Part] | None = None,
    backends: Sequence[str] | None = None,
    side: Mapping[str, Rows] | None = None,
) -> None:
    """Check options, shapes, finite gradients, seeding, saving and loading, and compiling.

    A class is checked with its default options. `x` replaces the 60 images of 8 x 8 values from 0 to 1 that are
    the usual rows, and `side` gives their side columns. `parts` are used, by their kind, in place of built-in ones.
    Every installed backend is tried, unless `backends` names some; all but the current one get a process of their own.
    """
    from deepcluster_core.registry.catalogue import installed

    for backend in backends or [name for name in BACKENDS if find_spec(name)]:
        if backend == choose_backend():
            load_keras()
            from deepcluster_core.testing.checks import check

            for component in components:
                check(component, x, parts or {}, side or {})
            continue
        job = pickle.dumps((installed(), components, {"x": x, "parts": parts, "side": side, "backends": [backend]}))
        environment = os.environ | {"KERAS_BACKEND": backend, "PYTHONPATH": os.pathsep.join(sys.path)}
        done = subprocess.run(
            [sys.executable, "-c", IN_ANOTHER_PROCESS], input=job, env=environment, capture_output=True
        )
        if done.returncode:
            raise AssertionError(f"With KERAS_BACKEND={backend}:\n{done.stderr.decode(errors='replace')[-3000:]}")

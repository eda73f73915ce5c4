"""The hooks of a plugin. They only register things; none runs during training."""

from collections.abc import Iterable
from pathlib import Path

import pluggy

from deepcluster_core.interfaces.spec import Spec

GROUP = "deepcluster"

hookspec = pluggy.HookspecMarker(GROUP)
hookimpl = pluggy.HookimplMarker(GROUP)
"""Marks a plugin's function `deepcluster_recipes` or `deepcluster_components`."""


@hookspec
def deepcluster_components() -> Iterable[type[Spec]]:
    """Return the plugin's spec classes. Without this hook, those that the plugin defines are found."""
    raise NotImplementedError


@hookspec
def deepcluster_recipes() -> Iterable[Path]:
    """Return folders whose YAML files become recipes that run by name."""
    raise NotImplementedError

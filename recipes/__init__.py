"""The built-in recipes, registered as any plugin's are."""

from pathlib import Path

from deepcluster_core import hookimpl


@hookimpl
def deepcluster_recipes() -> list[Path]:
    return [Path(__file__).parent]

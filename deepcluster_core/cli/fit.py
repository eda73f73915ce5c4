"""`dcluster fit`."""

from dataclasses import replace
from typing import Annotated

from typer import Argument

from deepcluster_core.cli import options
from deepcluster_core.cli.run import run
from deepcluster_core.interfaces.source import FileSource
from deepcluster_core.recipe.sources import source_for
from deepcluster_core.registry.catalogue import installed
from deepcluster_core.runs.fit import default_recipe, kind_of
from deepcluster_core.warnings import noted_warnings


def fit(
    data: Annotated[
        str, Argument(help="A table, an array, a folder of images or texts, or a data set's name.", show_default=False)
    ],
    changes: options.Changes,
    place: options.Place,
) -> None:
    """Cluster your data with the default recipe for its kind."""
    source = source_for(data, changes.overrides(), installed())
    if isinstance(source, FileSource):  # the recipe may name another that accepts the path too
        changes = replace(changes, set=[f"data.use={source.name}", *(changes.set or ())])
    with noted_warnings():
        kind = source.kind_of_data() or kind_of(source.load())
        run(default_recipe(kind, installed()), changes, place, data)

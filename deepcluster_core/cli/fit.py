"""`dcluster fit`."""

from dataclasses import replace
from typing import Annotated

from typer import Argument, Option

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
    kind: Annotated[
        str | None,
        Option(
            "--kind",
            metavar="KIND",
            help="What the data is: table, text, images, photos, series, counts or embeddings. Default: a guess.",
        ),
    ] = None,
) -> None:
    """Cluster your data with the default recipe for its kind."""
    with noted_warnings():
        if kind is None:
            source = source_for(data, changes.overrides(), installed())
            kind = source.kind_of_data() or kind_of(source.load())
            if isinstance(source, FileSource):  # the recipe may name another that accepts the path too
                changes = replace(changes, set=[f"data.use={source.name}", *(changes.set or ())])
        run(default_recipe(kind, installed()), changes, place, data)

"""`dcluster fit`."""

import logging
from dataclasses import replace
from typing import Annotated

from typer import Argument, Option

from deepcluster_core.cli import options
from deepcluster_core.cli.run import run
from deepcluster_core.interfaces.source import FileSource, Source
from deepcluster_core.recipe.sources import source_for
from deepcluster_core.registry.catalogue import installed
from deepcluster_core.runs.fit import default_recipe, kind_of
from deepcluster_core.warnings import noted_warnings

log = logging.getLogger("deepcluster")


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
            keys = [override.key for override in changes.overrides()]
            kind = source.kind_of_data() or kind_of(source.load(), installed(), keys)
            settings = _guessed(source)
        else:  # the other options may be meant for the source of the kind's recipe
            named = [override for override in changes.overrides() if override.key == "data.use"]
            settings = _stated(source_for(data, named, installed()), kind)
        changes = replace(changes, set=[*settings, *(changes.set or ())])
        run(default_recipe(kind, installed()), changes, place, data)


def _guessed(source: Source) -> list[str]:
    """Keep the source whose rows the kind is guessed from. The recipe may name another that accepts the path too."""
    return [f"data.use={source.name}"] if isinstance(source, FileSource) else []


def _stated(source: Source, kind: str) -> list[str]:
    """Tell a source that can hold any kind which it is. Warn if the source knows otherwise."""
    own = source.kind_of_data()
    if own not in {None, kind}:
        log.warning(f"This data looks like {own}, but is treated as {kind}, as --kind says.")
    return [f"data.holds={kind}"] if "holds" in type(source).model_fields else []

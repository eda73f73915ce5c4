"""`dcluster fit`: the recipe for a kind of data."""

import logging
from collections.abc import Sequence
from typing import Any

from deepcluster_core.data.kinds import kind_of_rows
from deepcluster_core.data.rows import Rows, form_of
from deepcluster_core.errors import InputError
from deepcluster_core.interfaces.source import Source
from deepcluster_core.interfaces.transform import Transform
from deepcluster_core.recipe.document import Document
from deepcluster_core.recipe.loading import choose_source, validated
from deepcluster_core.recipe.overrides import Override
from deepcluster_core.recipe.schema import DataOnly
from deepcluster_core.registry.catalogue import Registry

log = logging.getLogger("deepcluster")


def source_for(data: str, overrides: Sequence[Override], registry: Registry, saved: Any = None) -> Source:
    """Return the source that a command line describes. `saved` has the options of an earlier one."""
    document = Document(data, {"data": choose_source(data, saved, registry)})
    for override in overrides:
        if override.key.startswith("data."):
            override.apply(document)
    return validated(DataOnly, document, registry).data


def default_recipe(kind: str, registry: Registry) -> str:
    """Return the name of the recipe for a kind of data, and say so."""
    if (name := f"default_{kind}") not in registry.recipes:
        raise InputError(f"This data is of the kind '{kind}', and no recipe '{name}' is installed. Use 'dcluster run'.")
    log.info(f"Recipe: {name}. To edit it: dcluster copy {name}")
    return name


def kind_of(x: Rows, registry: Registry) -> str:
    """Return the kind of rows in memory. What a table holds is for the transform that reads tables to say."""
    return registry.standard(Transform, "table")[0]().kind_of_data(x) if form_of(x) == "table" else kind_of_rows(x)

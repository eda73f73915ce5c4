"""`dcluster fit`: the recipe for a kind of data."""

import logging

from deepcluster_core.data.dataset import Dataset
from deepcluster_core.data.kinds import kind_of_rows
from deepcluster_core.data.rows import form_of
from deepcluster_core.errors import InputError, suggest
from deepcluster_core.registry.catalogue import Registry

log = logging.getLogger("deepcluster")


def default_recipe(kind: str, registry: Registry) -> str:
    """Return the name of the recipe for a kind of data, and say so."""
    name = f"default_{kind}"
    if name not in registry.recipes:
        kinds = [one.removeprefix("default_") for one in registry.recipes if one.startswith("default_")]
        raise InputError(f"No recipe '{name}' is installed for data of the kind '{kind}'. {suggest(kind, kinds)}")
    log.info(f"Recipe: {name}. To edit it: dcluster copy {name}")
    return name


def kind_of(dataset: Dataset) -> str:
    """Return the kind that a data set states, or else guess it from the rows."""
    if dataset.kind:
        return dataset.kind
    if form_of(dataset.x) != "table":
        return kind_of_rows(dataset.x)
    from deepcluster_core.toolkit.tables import kind_of_table

    return kind_of_table(dataset.x)

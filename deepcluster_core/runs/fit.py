"""`dcluster fit`: the recipe for a kind of data."""

import logging
from collections.abc import Iterable

from deepcluster_core.data.dataset import Dataset
from deepcluster_core.data.kinds import kind_of_rows
from deepcluster_core.data.rows import form_of
from deepcluster_core.errors import InputError, suggest
from deepcluster_core.interfaces.transform import Transform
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


def kind_of(dataset: Dataset, registry: Registry, settings: Iterable[str] = ()) -> str:
    """Return the kind that a data set states, or else guess it from the rows and the keys that the user sets."""
    if dataset.kind:
        return dataset.kind
    if form_of(dataset.x) != "table":
        return kind_of_rows(dataset.x)
    from deepcluster_core.toolkit.tables import kind_of_table

    # Whoever says how to treat a column means a table, whatever its cells look like.
    options = {name for transform in registry.standard(Transform, "table") for name in transform.model_fields}
    first_step = {key.split(".")[2] for key in settings if key.startswith("preprocess.0.")}
    return "table" if options & first_step else kind_of_table(dataset.x)

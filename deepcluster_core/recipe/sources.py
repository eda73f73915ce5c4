"""A recipe's data: which source reads it, and loading it."""

import logging
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from deepcluster_core.data.dataset import Dataset, Layout
from deepcluster_core.data.labels import Labels
from deepcluster_core.data.rows import form_of
from deepcluster_core.errors import InputError
from deepcluster_core.interfaces.source import FileSource, Source
from deepcluster_core.interfaces.transform import Transform
from deepcluster_core.recipe.document import Document
from deepcluster_core.recipe.overrides import Override
from deepcluster_core.recipe.schema import DataOnly, Recipe, validated
from deepcluster_core.registry.catalogue import Registry

log = logging.getLogger("deepcluster")


def source_for(data: str, overrides: Sequence[Override], registry: Registry, saved: Any = None) -> Source:
    """Return the source that a command line describes. `saved` has the options of an earlier one."""
    document = Document(data, {"data": source_options(data, saved, overrides, registry)})
    for override in overrides:
        if override.key.startswith("data."):
            override.apply(document)
    return validated(DataOnly, document, registry).data


def source_options(reference: str, previous: Any, overrides: Sequence[Override], registry: Registry) -> dict[str, Any]:
    """Describe the data that a command line names. The `previous` options stay if the same source reads it."""
    path = Path(reference).expanduser()
    if reference in {source.name for source in registry.of_kind(Source) if "path" not in source.model_fields}:
        if path.exists():
            log.warning(f"'{reference}' is the installed data set. For the local one, write ./{reference}")
        return {"use": reference}
    if not path.exists():
        raise InputError(f"{reference} does not exist, and no data set has that name. 'dcluster list' shows them.")

    options = previous if isinstance(previous, dict) else {"use": previous}
    named = [override.value for override in overrides if override.key == "data.use" and override.value]
    if named:
        reader = str(named[-1])
    elif _accepts(options.get("use"), path, registry):
        reader = options["use"]
    else:
        reader = registry.reader(path).name
    is_the_same = options["use"] == reader if "use" in options else _accepts(reader, options.get("path"), registry)
    kept = options if is_the_same else {}
    return {**kept, "use": reader, "path": os.path.abspath(path)}


def load(source: Source | None, expected: Layout | None = None) -> Dataset:
    """Load a source, once it is clear that there is something to load."""
    if source is None or (isinstance(source, FileSource) and source.path is None):
        raise InputError("This recipe names no data. Give it some with --data PATH.")
    if isinstance(source, FileSource) and not Path(str(source.path)).exists():
        raise InputError(f"{source.path} does not exist.")
    return source.load(expected)


def with_hints(dataset: Dataset, recipe: Recipe) -> Dataset:
    """Add the hints that a recipe names."""
    if recipe.hints is None:
        return dataset
    from deepcluster_core.data.hint_tables import read_hints

    return replace(dataset, hints=read_hints(Path(recipe.hints), dataset))


def adapted(recipe: Recipe, dataset: Dataset, registry: Registry) -> Recipe:
    """Return the recipe, with the number of classes if it asks for that, and a first step for a table if it needs one.

    A recipe with candidates gets no step, since their settings count its steps. Each of them is adapted instead.
    """
    recipe = with_class_count(recipe, dataset)
    reads_tables = bool(recipe.preprocess) and "table" in recipe.preprocess[0].reads
    if form_of(dataset.x) != "table" or reads_tables or recipe.candidates:
        return recipe
    standard = registry.standard(Transform, "table")
    if len(standard) > 1:
        names = " and ".join(f"'{transform.name}'" for transform in standard)
        raise InputError(f"{names} can each make numbers of a table. Put one first in the recipe's 'preprocess'.")
    first = [transform() for transform in standard]
    return recipe.model_copy(update={"preprocess": [*first, *recipe.preprocess]})


def with_class_count(recipe: Recipe, dataset: Dataset) -> Recipe:
    """Replace `clusters: classes` by the number of different labels. Nothing else of them is used."""
    if recipe.clusters != "classes":
        return recipe
    labels = None if dataset.labels is None else Labels.read(dataset.labels, recipe.minus_one)
    if labels is None or len(labels.names) < 2:
        raise InputError("-k classes needs labels of two classes or more. Name their column with --label.")
    return recipe.model_copy(update={"clusters": len(labels.names)})


def _accepts(name: Any, path: Any, registry: Registry) -> bool:
    if not isinstance(path, str | Path):
        return False
    return any(source.name == name and source.accepts(Path(path)) for source in registry.of_kind(FileSource))

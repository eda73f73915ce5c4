"""The weights that a stage takes from an earlier run."""

import numpy as np

from deepcluster_core.data.preprocessing import Preprocessing
from deepcluster_core.errors import InputError, suggest
from deepcluster_core.interfaces.options import Options
from deepcluster_core.interfaces.stage import EarlierRun
from deepcluster_core.model.network import Weights
from deepcluster_core.model.predictor import Predictor
from deepcluster_core.model.saved import SavedModel
from deepcluster_core.recipe.schema import Recipe, plain
from deepcluster_core.registry.catalogue import Registry


def borrowed_weights(recipe: Recipe, registry: Registry, ours: Predictor, own: Weights) -> list[dict[str, Weights]]:
    """Return each repeat's weights by stage, or refuse a run whose parts are not like the recipe's `own`."""
    borrowed: list[dict[str, Weights]] = [{} for _ in range(recipe.repeats)]
    for name, stage in recipe.stages.items():
        if not stage.start_from:
            continue
        try:
            each = _borrow(stage.start_from, recipe, registry, ours, own)
        except InputError as error:
            raise InputError(f"stages.{name}.start_from: {error}") from None
        for by_stage, weights in zip(borrowed, each, strict=True):
            by_stage[name] = weights
    return borrowed


def _borrow(earlier: EarlierRun, recipe: Recipe, registry: Registry, ours: Predictor, own: Weights) -> list[Weights]:
    saved = SavedModel(earlier.run, registry)
    theirs, parts = saved.predictor, earlier.chosen(recipe.kinds)
    if theirs.classes:
        raise InputError(f"{earlier.run} is a classifier, and the labels that it saw would leak into this run.")
    if earlier.after is not None and earlier.after not in saved.stages:
        hint = suggest(earlier.after, saved.stages)
        raise InputError(f"{earlier.run} has no stage '{earlier.after}' before its last. {hint}")
    if len(theirs.seeds) < recipe.repeats:
        raise InputError(
            f"each of the {recipe.repeats} repeats needs its own start, and {earlier.run} has {len(theirs.seeds)}."
        )
    _check_same_features(earlier.run, ours.preprocessing, theirs.preprocessing)
    for part in parts:
        if part not in theirs.parts:
            raise InputError(f"{earlier.run} has no part '{part}'. Choose among {', '.join(theirs.parts)} in 'parts'.")
        _check_alike(part, recipe.model[part], theirs.parts[part])

    each = [saved.weights(repeat, earlier.after) for repeat in range(recipe.repeats)]
    keys = [key for key in each[0] if key.rpartition("/")[0] in parts]
    if any(key not in own or own[key].shape != each[0][key].shape for key in keys):
        raise InputError(f"{earlier.run} was built for rows of another shape, or for another number of clusters.")
    return [{key: weights[key] for key in keys} for weights in each]


def _check_same_features(run: str, ours: Preprocessing, theirs: Preprocessing) -> None:
    if [plain(transform) for transform, _ in ours.steps] != [plain(transform) for transform, _ in theirs.steps]:
        raise InputError(f"{run} has another 'preprocess', so its weights expect other values.")
    for (transform, state), (_, earlier) in zip(ours.steps, theirs.steps, strict=True):
        # A scale from other rows is harmless. Other columns, categories or components put features in other places.
        if transform.reads and not all(np.array_equal(state[key], earlier.get(key, ())) for key in state):
            raise InputError(f"'{transform.name}' made other features for {run}. Give both runs the same data.")


def _check_alike(name: str, ours: Options, theirs: Options) -> None:
    """A component that extends another has that one's weights first, so it can start from them."""
    if not isinstance(ours, type(theirs)):
        raise InputError(f"'{name}' is '{ours.name}' here, and '{theirs.name}' in the earlier run.")
    for key, value in theirs:
        if getattr(ours, key) != value:
            raise InputError(f"'{name}' has {key}: {getattr(ours, key)} here, and {value} in the earlier run.")

"""A pretraining that several runs have in common."""

import json
from pathlib import Path

from deepcluster_core.model.saved import SavedModel
from deepcluster_core.recipe.order import PRETRAINED, pretraining_of
from deepcluster_core.recipe.schema import Recipe, plain
from deepcluster_core.registry.catalogue import Registry
from deepcluster_core.runs.folder.history import read_history
from deepcluster_core.runs.folder.state import read_record
from deepcluster_core.training.stages import Record

DECIDING_KEYS = "data", "hints", "seed", "precision", "split", "minus_one", "preprocess", "distinct"


def pretraining_key(recipe: Recipe) -> str | None:
    """Return all that decides a recipe's pretraining, or None if it has none to share."""
    stages = pretraining_of(recipe)
    if not stages or recipe.candidates or recipe.repeats > 1 or recipe.bounds:
        return None
    settings = plain(recipe)
    parts = {name: plain(part.as_pretrained()) for name, part in recipe.model.items() if part.kind in PRETRAINED}
    decisive = [*(settings[key] for key in DECIDING_KEYS), parts, [(name, plain(stages[name])) for name in stages]]
    return json.dumps([*decisive, recipe.clusters])  # an encoder may depend on the number


def pretraining_in(run: Path, recipe: Recipe, registry: Registry) -> Record:
    """Return the record of those stages, from a finished run with the same key."""
    saved, entries = SavedModel(run, registry), list(pretraining_of(recipe))

    def is_shared(stage: str) -> bool:
        return any(stage == entry or stage.startswith(f"{entry}.") for entry in entries)

    stages = read_record(run / "metrics.json", "stages")["stages"]
    return Record(
        recipe.seed,
        history=[line for line in read_history(run / "history.csv") if is_shared(line["stage"])],
        stages={name: facts | {"shared_with": run.name} for name, facts in stages.items() if is_shared(name)},
        weights={entry: saved.weights(0, entry) for entry in entries},
    )

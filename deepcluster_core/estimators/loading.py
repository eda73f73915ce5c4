"""From a run's folder to a fitted estimator."""

import contextlib
import json
from os import PathLike
from pathlib import Path

from deepcluster_core.errors import InputError
from deepcluster_core.estimators.classifier import DeepClassifier
from deepcluster_core.estimators.clusterer import DeepClusterer
from deepcluster_core.model.saved import load_predictor
from deepcluster_core.recipe.document import parse, read_text
from deepcluster_core.registry.catalogue import installed
from deepcluster_core.runs.folder.sheets import read_assignments


def load_run(folder: str | PathLike[str], data: str | PathLike[str] | None = None) -> DeepClusterer | DeepClassifier:
    """Return a saved run as a fitted estimator, on either backend. Nothing in the folder is executed or imported.

    `refine`, `export` and `cluster_centers_` read the run's data again. `data` says where it is, as `--data` does.
    """
    run = Path(folder).resolve()
    predictor, recipe = load_predictor(folder, installed()), run / "recipe.yaml"
    reference = str(recipe) if recipe.exists() else None
    if predictor.classes:
        estimator = DeepClassifier(recipe=reference)
    else:
        has_candidates = reference is not None and _has_candidates(recipe)  # which may set the number themselves
        count = None if has_candidates else len(predictor.cluster_map.names)
        estimator = DeepClusterer(count, kind=predictor.layout.kind, recipe=reference)
    estimator._adopt(predictor)._folder = run
    estimator._data = None if data is None else str(Path(data).resolve())

    # Predicting needs neither file.
    with contextlib.suppress(OSError, ValueError):
        estimator.metrics_ = json.loads((run / "metrics.json").read_bytes())
    with contextlib.suppress(OSError, ValueError, LookupError):
        assignments = read_assignments(run / "assignments.csv", predictor.cluster_map.names)
        estimator.outlier_scores_ = assignments["outlier"].to_numpy()
        if not predictor.classes:
            estimator.labels_ = assignments["cluster"].to_numpy()
    return estimator


def _has_candidates(recipe: Path) -> bool:
    try:
        keys = parse(read_text(recipe), str(recipe)).data
    except InputError:  # predicting needs no recipe
        return False
    return isinstance(keys, dict) and bool(keys.get("candidates"))

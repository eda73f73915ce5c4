"""`dcluster predict`: from a saved run and raw data to a file of assignments."""

from collections.abc import Sequence
from pathlib import Path

from deepcluster_core.errors import InputError
from deepcluster_core.model.saved import load_predictor
from deepcluster_core.recipe.overrides import Override
from deepcluster_core.recipe.sources import load, source_for
from deepcluster_core.registry.catalogue import installed
from deepcluster_core.runs.folder.sheets import check_writable, write_assignments


def predict_file(run: Path, data: str, out: Path, overrides: Sequence[Override] = ()) -> int:
    """Read the data as the run's own was read, write its assignments, and return the number of rows."""
    if out.exists():
        raise InputError(f"{out} already exists. Choose another --out, or remove it.")
    check_writable(out)
    if others := [override.key for override in overrides if not override.key.startswith("data.")]:
        raise InputError(f"--set {others[0]}: a saved run is fixed. Only how the data is read, data.KEY, can change.")
    predictor = load_predictor(run, installed())
    named = {override.key: override.value for override in overrides if override.key in {"data.label", "data.id"}}
    saved = predictor.source
    if named:  # whoever names one column describes the new file afresh: the run's own positions may no longer hold
        saved = {key: value for key, value in saved.items() if key not in {"label", "id"}}
        overrides = [one for one in overrides if one.key not in named or one.value is not None]  # removed just now
    dataset = load(source_for(data, overrides, installed(), saved), predictor.layout)
    if dataset.ids is None and named.get("data.id") is not None:
        raise InputError(f"--id {named['data.id']}: {data} has no such column besides the run's features.")
    check_writable(out, dataset.x.shape[0])
    result = predictor.result(dataset.x, dataset.side)
    out.parent.mkdir(parents=True, exist_ok=True)
    write_assignments(out, dataset.ids, result, is_classifier=bool(predictor.classes))
    return len(result.probabilities)

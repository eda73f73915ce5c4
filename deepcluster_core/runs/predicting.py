"""`dcluster predict`: from a saved run and raw data to a file of assignments."""

from collections.abc import Sequence
from pathlib import Path

from deepcluster_core.errors import InputError
from deepcluster_core.interfaces.source import Source
from deepcluster_core.recipe.document import Document
from deepcluster_core.recipe.loading import choose_source, validated
from deepcluster_core.recipe.overrides import Override
from deepcluster_core.registry.catalogue import installed
from deepcluster_core.runs import files
from deepcluster_core.runs.preparing import load
from deepcluster_core.runs.saving import load_run


def predict_file(run: Path, data: str, out: Path, columns: Sequence[Override] = ()) -> int:
    """Read the data as the run's own was read, write its assignments, and return the number of rows."""
    if out.exists():
        raise InputError(f"{out} already exists. Choose another --out, or remove it.")
    predictor = load_run(run)
    # Whoever names one column describes the new file afresh: the run's own positions may no longer hold.
    saved = {key: value for key, value in predictor.source.items() if not (columns and key in {"label", "id"})}
    document = Document(data, choose_source(data, saved, installed()))
    for override in columns:
        override.apply(document)
    dataset = load(validated(Source, document, installed()), predictor.input_shape)
    if dataset.ids is None and (named := [override.value for override in columns if override.key == "id"]):
        raise InputError(f"--id {named[0]}: {data} has no such column besides the run's features.")
    probabilities = predictor.predict_proba(dataset.x)
    out.parent.mkdir(parents=True, exist_ok=True)
    with files.whole_file(out) as file:
        files.write_assignments(file, dataset.ids, probabilities, predictor.classes)
    return len(probabilities)

"""The saved model: a description in JSON, and plain arrays."""

import contextlib
import json
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, fields, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from deepcluster_core import files
from deepcluster_core.data.dataset import Layout
from deepcluster_core.data.labels import as_text
from deepcluster_core.data.preprocessing import Preprocessing
from deepcluster_core.errors import InputError, describe
from deepcluster_core.interfaces.evaluator import Calibrator, Combiner
from deepcluster_core.interfaces.keras_file import save_keras_files, with_keras_paths
from deepcluster_core.interfaces.parts import Part
from deepcluster_core.interfaces.spec import Spec
from deepcluster_core.interfaces.transform import State, Transform
from deepcluster_core.model.clusters import ClusterMap
from deepcluster_core.model.divisions import Division
from deepcluster_core.model.network import Weights
from deepcluster_core.model.outliers import OutlierScale
from deepcluster_core.model.predictor import Predictor
from deepcluster_core.recipe.document import Document
from deepcluster_core.recipe.schema import plain, validated
from deepcluster_core.registry.catalogue import Registry

FORMAT = 1
DIVISION_KEYS = "components", "count", "size", "row_weight"


def save_model(
    predictor: Predictor, folder: Path, registry: Registry, after: Mapping[str, Sequence[Weights]] = {}
) -> None:
    """Write `model/`. `after` has each repeat's weights at the end of earlier stages, for later runs to start from."""
    model = folder / "model"
    model.mkdir(exist_ok=True)
    save_keras_files(predictor.parts.values(), folder)
    for stage, each in enumerate([predictor.weights, *after.values()]):
        for repeat, weights in enumerate(each):
            _write(model / _weights_file(repeat, stage), weights)
    states = [state for _, state in predictor.preprocessing.steps]
    _write(model / "preprocessing.npz", {f"{at}/{key}": state[key] for at, state in enumerate(states) for key in state})
    if predictor.consensus:
        _write(model / "consensus.npz", predictor.consensus[1])
    if predictor.calibration:
        _write(model / "calibration.npz", predictor.calibration[1])
    if predictor.outliers:
        _write(model / "outliers.npz", asdict(predictor.outliers))
    for number, division in enumerate(predictor.divisions, 1):
        _write(model / f"division{number}.npz", division.weights)
    with files.whole_file(model / "model.json") as file:
        json.dump(_description(predictor, list(after), registry), file, indent=2)


class SavedModel:
    """A run's `model/`. Nothing in it is executed or imported."""

    def __init__(self, run: str | PathLike[str], registry: Registry) -> None:
        self.folder, self.registry = Path(run, "model"), registry
        if not (self.folder / "model.json").is_file():
            raise InputError(f"{run} is not the folder of a finished run: it has no model/model.json.")
        with self.blamed():
            saved = json.loads((self.folder / "model.json").read_bytes())
            self._check_readable(saved)
            self.stages: list[str] = saved.get("stages", [])
            self.predictor = self._untrained(saved)

    def weights(self, repeat: int, after: str | None = None) -> Weights:
        """Return a repeat's final weights, or those at the end of one of `stages`."""
        with self.blamed():
            return self._read(_weights_file(repeat, 0 if after is None else self.stages.index(after) + 1))

    @contextlib.contextmanager
    def blamed(self) -> Iterator[None]:
        """Report the errors that damaged files cause as such."""
        try:
            yield
        except InputError:
            raise
        except (OSError, EOFError, ValueError, LookupError, TypeError, AttributeError, zipfile.BadZipFile) as error:
            raise InputError(f"The saved model in {self.folder} is damaged ({describe(error)}).") from error

    def _untrained(self, saved: dict[str, Any]) -> Predictor:
        """Keys that are read with `get` are missing from the models of earlier releases."""
        shape = tuple(saved["input_shape"])
        conventions, names = saved.get("conventions", {}), saved.get("feature_names")
        layout = Layout(shape, saved.get("columns"), conventions, names, saved.get("kind"))
        preprocessing = self._preprocessing(saved["preprocess"])
        described = with_keras_paths(saved["model"], self.folder.parent)
        parts = {name: self._spec(Part, options) for name, options in described.items()}
        row_shape = saved.get("row_shape") or preprocessing.apply(np.zeros((1, *shape))).shape[1:]
        consensus = calibration = outliers = None
        if saved.get("combiner"):
            consensus = self._spec(Combiner, saved["combiner"]), self._read("consensus.npz")
        if saved.get("outliers"):
            arrays = self._read("outliers.npz")
            outliers = OutlierScale(*(arrays[field.name] for field in fields(OutlierScale)))
        if saved.get("calibrator"):
            calibration = self._spec(Calibrator, saved["calibrator"]), self._read("calibration.npz")
        return Predictor(
            layout=layout,
            row_shape=tuple(row_shape),
            input_size=saved["input_size"],
            preprocessing=preprocessing,
            parts=parts,
            assign=saved["assign"],
            clusters=saved["clusters"],
            cluster_map=_cluster_map(saved),
            classes=saved["classes"],
            source=saved["source"],
            seeds=saved.get("seeds", [0]),
            consensus=consensus,
            uses_keras=saved.get("uses_keras") or any(part.needs_keras() for part in parts.values()),
            outliers=outliers,
            calibration=calibration,
            divisions=[self._division(number, kept) for number, kept in enumerate(saved.get("divisions", ()), 1)],
        )

    def _division(self, number: int, kept: dict[str, Any]) -> Division:
        prior, weights = self._spec(Part, kept["prior"]), self._read(f"division{number}.npz")
        division = Division(prior, weights=weights, **{key: kept[key] for key in DIVISION_KEYS})
        division.network  # noqa: B018  (building it shows whether the weights fit)
        return division

    def _check_readable(self, saved: dict[str, Any]) -> None:
        if saved["format"] != FORMAT:
            raise InputError(
                f"{self.folder} has the format {saved['format']}, and this dcluster reads {FORMAT}. Upgrade it."
            )
        for name, owner in saved["owners"].items():
            if name not in self.registry.components:
                missing = f"This run needs '{name}' from {owner}. Install it, or give its file with --plugin."
                raise InputError(" ".join([missing, *self.registry.failures]))

    def _preprocessing(self, options: list[dict[str, Any]]) -> Preprocessing:
        transforms = [self._spec(Transform, one) for one in options]
        states: list[State] = [{} for _ in transforms]
        for path, array in self._read("preprocessing.npz").items():
            index, _, key = path.partition("/")
            states[int(index)][key] = array
        return Preprocessing(list(zip(transforms, states, strict=True)))

    def _spec[S: Spec](self, kind: type[S], options: Any) -> S:
        return validated(kind, Document(str(self.folder / "model.json"), options), self.registry)

    def _read(self, name: str) -> dict[str, np.ndarray]:
        with np.load(self.folder / name) as arrays:
            return dict(arrays)


def load_predictor(folder: str | PathLike[str], registry: Registry) -> Predictor:
    """Open a finished run."""
    saved = SavedModel(folder, registry)
    weights = [saved.weights(repeat) for repeat in range(len(saved.predictor.seeds))]
    predictor = replace(saved.predictor, weights=weights)
    with saved.blamed():
        predictor.networks  # noqa: B018  (building them shows whether the weights fit)
    return predictor


def _description(predictor: Predictor, stages: list[str], registry: Registry) -> dict[str, Any]:
    transforms = [transform for transform, _ in predictor.preprocessing.steps]
    evaluators = [fitted[0] for fitted in (predictor.consensus, predictor.calibration) if fitted]
    parts = [*predictor.parts.values(), *(division.prior for division in predictor.divisions)]
    return {
        "format": FORMAT,
        "input_shape": predictor.layout.shape,
        "columns": predictor.layout.columns,
        "conventions": predictor.layout.conventions,
        "kind": predictor.layout.kind,
        "feature_names": predictor.layout.feature_names,
        "row_shape": predictor.row_shape,
        "input_size": predictor.input_size,
        "source": predictor.source,
        "preprocess": [plain(transform) for transform in transforms],
        "model": {name: plain(part) for name, part in predictor.parts.items()},
        "assign": predictor.assign,
        "clusters": predictor.clusters,
        "cluster_map": asdict(predictor.cluster_map),
        "divisions": [
            {"prior": plain(division.prior)} | {key: getattr(division, key) for key in DIVISION_KEYS}
            for division in predictor.divisions
        ],
        "outliers": predictor.outliers is not None,
        "uses_keras": predictor.uses_keras,
        "classes": predictor.classes,
        "seeds": predictor.seeds,
        "combiner": plain(predictor.consensus[0]) if predictor.consensus else None,
        "calibrator": plain(predictor.calibration[0]) if predictor.calibration else None,
        "stages": stages,
        "owners": {spec.name: registry.entry(spec).owner for spec in (*transforms, *parts, *evaluators)},
    }


def _cluster_map(saved: dict[str, Any]) -> ClusterMap:
    names = [as_text(value) for value in saved["classes"] or ()]
    components = len(names) or saved["clusters"]
    components += sum(division["count"] - len(division["components"]) for division in saved.get("divisions", ()))
    kept = saved.get("cluster_map")
    if kept is None:
        return ClusterMap.one_to_one(components, names)
    if len(kept["of_component"]) != components:
        raise ValueError(f"its cluster_map does not have {components} components")
    return ClusterMap(kept["of_component"], kept["names"], kept.get("descriptions", ()), kept.get("named_by_user", ()))


def _weights_file(repeat: int, stage: int) -> str:
    repeat_part = f"-repeat{repeat + 1}" if repeat else ""
    stage_part = f"-stage{stage}" if stage else ""
    return f"weights{repeat_part}{stage_part}.npz"


def _write(path: Path, arrays: Mapping[str, Any]) -> None:
    with files.whole(path) as partial, partial.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)

"""The saved model: a description in JSON, and plain arrays."""

import contextlib
import json
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from deepcluster_core.data.dataset import Layout
from deepcluster_core.errors import InputError, describe
from deepcluster_core.interfaces.evaluator import Combiner
from deepcluster_core.interfaces.parts import Part
from deepcluster_core.interfaces.spec import Spec
from deepcluster_core.interfaces.transform import State, Transform
from deepcluster_core.recipe.document import Document
from deepcluster_core.recipe.loading import validated
from deepcluster_core.recipe.schema import plain
from deepcluster_core.registry.catalogue import Registry
from deepcluster_core.runs import files
from deepcluster_core.runs.predictor import Predictor, Weights
from deepcluster_core.runs.preprocessing import Preprocessing

FORMAT = 1
S = TypeVar("S", bound=Spec)


def save_model(
    predictor: Predictor, folder: Path, registry: Registry, after: Mapping[str, Sequence[Weights]] = {}
) -> None:
    """Write `model/`. `after` has each repeat's weights at the end of earlier stages, for later runs to start from."""
    transforms = [transform for transform, _ in predictor.preprocessing.steps]
    combiners = [predictor.consensus[0]] if predictor.consensus else []
    description = {
        "format": FORMAT,
        "input_shape": predictor.layout.shape,
        "columns": predictor.layout.columns,
        "conventions": predictor.layout.conventions,
        "row_shape": predictor.row_shape,
        "input_size": predictor.input_size,
        "source": predictor.source,
        "preprocess": [plain(transform) for transform in transforms],
        "model": {name: plain(part) for name, part in predictor.parts.items()},
        "assign": predictor.assign,
        "clusters": predictor.clusters,
        "classes": predictor.classes,
        "seeds": predictor.seeds,
        "combiner": plain(combiners[0]) if combiners else None,
        "stages": list(after),
        "owners": {
            spec.name: registry.entry(spec).owner for spec in (*transforms, *predictor.parts.values(), *combiners)
        },
    }
    model = folder / "model"
    model.mkdir(exist_ok=True)
    for stage, each in enumerate([predictor.weights, *after.values()]):
        for repeat, weights in enumerate(each):
            _write(model / _weights_file(repeat, stage), weights)
    states = [state for _, state in predictor.preprocessing.steps]
    _write(model / "preprocessing.npz", {f"{at}/{key}": state[key] for at, state in enumerate(states) for key in state})
    if predictor.consensus:
        _write(model / "consensus.npz", predictor.consensus[1])
    with files.whole_file(model / "model.json") as file:
        json.dump(description, file, indent=2)


class SavedModel:
    """A run's `model/`. Nothing in it is executed or imported."""

    def __init__(self, run: str | PathLike[str], registry: Registry) -> None:
        self.folder, self.registry = Path(run, "model"), registry
        if not (self.folder / "model.json").is_file():
            raise InputError(f"{run} is not the folder of a finished run: it has no model/model.json.")
        with self.blamed():
            saved = json.loads((self.folder / "model.json").read_bytes())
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
        if saved["format"] != FORMAT:
            raise InputError(
                f"{self.folder} has the format {saved['format']}, and this dcluster reads {FORMAT}. Upgrade it."
            )
        for name, owner in saved["owners"].items():
            if name not in self.registry.components:
                missing = f"This run needs '{name}' from {owner}. Install it, or give its file with --plugin."
                raise InputError(" ".join([missing, *self.registry.failures]))
        transforms = [self._spec(Transform, options) for options in saved["preprocess"]]
        states: list[State] = [{} for _ in transforms]
        for path, array in self._read("preprocessing.npz").items():
            index, _, key = path.partition("/")
            states[int(index)][key] = array
        combiner = saved.get("combiner")
        layout = Layout(tuple(saved["input_shape"]), saved.get("columns"), saved.get("conventions", {}))
        preprocessing = Preprocessing(list(zip(transforms, states, strict=True)))
        return Predictor(
            layout=layout,
            row_shape=tuple(saved.get("row_shape") or preprocessing.apply(np.zeros((1, *layout.shape))).shape[1:]),
            input_size=saved["input_size"],
            preprocessing=preprocessing,
            parts={name: self._spec(Part, options) for name, options in saved["model"].items()},
            assign=saved["assign"],
            clusters=saved["clusters"],
            classes=saved["classes"],
            source=saved["source"],
            seeds=saved.get("seeds", [0]),
            consensus=(self._spec(Combiner, combiner), self._read("consensus.npz")) if combiner else None,
        )

    def _spec(self, kind: type[S], options: Any) -> S:
        return validated(kind, Document(str(self.folder / "model.json"), options), self.registry)

    def _read(self, name: str) -> dict[str, np.ndarray]:
        with np.load(self.folder / name) as arrays:
            return dict(arrays)


def load_predictor(folder: str | PathLike[str], registry: Registry) -> Predictor:
    """Open a finished run."""
    saved = SavedModel(folder, registry)
    predictor = replace(
        saved.predictor, weights=[saved.weights(repeat) for repeat in range(len(saved.predictor.seeds))]
    )
    with saved.blamed():
        predictor.networks  # noqa: B018  (building them shows whether the weights fit)
    return predictor


def _weights_file(repeat: int, stage: int) -> str:
    return "weights" + (f"-repeat{repeat + 1}" if repeat else "") + (f"-stage{stage}" if stage else "") + ".npz"


def _write(path: Path, arrays: Mapping[str, Any]) -> None:
    with files.whole(path) as partial, partial.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)

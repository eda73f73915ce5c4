"""The saved model: preprocessing, parts and class names, as JSON and plain arrays."""

import json
import logging
import math
import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from deepcluster_core.data.dataset import Dataset, largest_value
from deepcluster_core.errors import InputError, describe
from deepcluster_core.interfaces.model import Context
from deepcluster_core.interfaces.parts import Part
from deepcluster_core.interfaces.spec import Spec
from deepcluster_core.interfaces.transform import Transform
from deepcluster_core.recipe.document import Document
from deepcluster_core.recipe.loading import validated
from deepcluster_core.recipe.schema import plain
from deepcluster_core.registry.catalogue import Registry, installed
from deepcluster_core.runs.preparing import Preprocessing
from deepcluster_core.training.startup import load_keras

if TYPE_CHECKING:
    from deepcluster_core.training.inference import Network

log = logging.getLogger("deepcluster")

FORMAT = 1
UNIT_SLACK = 8
S = TypeVar("S", bound=Spec)


@dataclass(frozen=True)
class Predictor:
    """Assigns raw rows. A run's own assignments come from here too, so the two always agree."""

    input_shape: tuple[int, ...]
    input_size: float
    """The largest absolute value in the training data."""
    preprocessing: Preprocessing
    parts: Mapping[str, Part]
    assign: str
    clusters: int
    classes: list[str] | None
    """A classifier's class names, in the order of the columns of `predict_proba`."""
    source: dict[str, Any]
    """The options with which the training data was read."""
    seed: int = 0

    def transform(self, x: Any) -> np.ndarray:
        """Return the rows' codes."""
        rows = Dataset(np.asarray(x.toarray() if hasattr(x, "toarray") else x)).x
        shapes = {tuple(size for size in shape if size > 1) for shape in (rows.shape[1:], self.input_shape)}
        if (len(shapes) > 1 and (math.prod(self.input_shape),) not in shapes) or rows[0].size != math.prod(
            self.input_shape
        ):
            raise InputError(f"The run was trained on rows of the shape {self.input_shape}, not {rows.shape[1:]}.")
        if not self.input_size / UNIT_SLACK <= (size := largest_value(rows)) <= self.input_size * UNIT_SLACK:
            log.warning(
                f"These values reach {size:.4g}, and the training data's {self.input_size:.4g}. Are the units the same?"
            )
        return self.network.encode(self.preprocessing.apply(rows.reshape(-1, *self.input_shape)))

    def predict_proba(self, x: Any) -> np.ndarray:
        """Return each row's probabilities over the clusters or classes."""
        codes = self.transform(x)
        probabilities = self.network.probabilities(codes)
        if (lost := np.flatnonzero(~np.isfinite(probabilities).all(axis=1))).size:
            raise InputError(f"Row {lost[0]} (counting from 0) is too far from the training data to be assigned.")
        return probabilities

    def predict(self, x: Any) -> np.ndarray:
        """Return each row's cluster number, or its class name."""
        assigned = self.predict_proba(x).argmax(axis=1)
        return np.array(self.classes)[assigned] if self.classes else assigned

    @cached_property
    def context(self) -> Context:
        """The built model. Its first use imports Keras."""
        load_keras()
        from deepcluster_core.training.building import build_model

        row_shape = self.preprocessing.apply(np.zeros((1, *self.input_shape))).shape[1:]
        outputs = len(self.classes) if self.classes else self.clusters
        return build_model(self.parts, row_shape, self.clusters, outputs, self.seed)

    @cached_property
    def network(self) -> "Network":
        """The compiled way from preprocessed rows to probabilities."""
        model = self.context.model
        from deepcluster_core.training.inference import Network

        return Network(model, self.assign)

    def save(self, folder: Path, registry: Registry) -> None:
        """Write `model.json`, `weights.npz` and `preprocessing.npz`."""
        transforms = [transform for transform, _ in self.preprocessing.steps]
        description = {
            "format": FORMAT,
            "input_shape": self.input_shape,
            "input_size": self.input_size,
            "source": self.source,
            "preprocess": [plain(transform) for transform in transforms],
            "model": {name: plain(part) for name, part in self.parts.items()},
            "assign": self.assign,
            "clusters": self.clusters,
            "classes": self.classes,
            "owners": {
                spec.name: registry.components[spec.name][0].owner for spec in (*transforms, *self.parts.values())
            },
        }
        states = {
            f"{index}/{key}": state[key] for index, (_, state) in enumerate(self.preprocessing.steps) for key in state
        }
        folder.mkdir()
        np.savez(folder / "weights.npz", allow_pickle=False, **{key: weight.numpy() for key, weight in self._weights()})
        np.savez(folder / "preprocessing.npz", allow_pickle=False, **states)
        (folder / "model.json").write_text(json.dumps(description, indent=2), encoding="utf-8")

    def _weights(self) -> Iterable[tuple[str, Any]]:
        parts = self.context.model.parts
        return [(f"{name}/{index}", weight) for name in parts for index, weight in enumerate(parts[name].weights)]


def load_run(folder: str | PathLike[str]) -> Predictor:
    """Open a finished run, on either backend. Nothing in the folder is executed or imported."""
    model = Path(folder, "model")
    if not (model / "model.json").is_file():
        raise InputError(f"{folder} is not the folder of a finished run: it has no model/model.json.")
    try:
        predictor = _described(model, installed())
        with np.load(model / "weights.npz") as arrays:
            for key, weight in predictor._weights():
                weight.assign(arrays[key])
    except InputError:
        raise
    except (OSError, EOFError, ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
        raise InputError(f"The saved model in {model} is damaged ({describe(error)}).") from error
    return predictor


def _described(folder: Path, registry: Registry) -> Predictor:
    saved = json.loads((folder / "model.json").read_bytes())
    if saved["format"] != FORMAT:
        raise InputError(f"{folder} has the format {saved['format']}, and this dcluster reads {FORMAT}. Upgrade it.")
    for name, owner in saved["owners"].items():
        if name not in registry.components:
            raise InputError(" ".join([f"This run needs '{name}' from {owner}. Install it.", *registry.failures]))

    def spec(kind: type[S], options: Any) -> S:
        return validated(kind, Document(str(folder / "model.json"), options), registry)

    transforms = [spec(Transform, options) for options in saved["preprocess"]]
    states: list[dict[str, np.ndarray]] = [{} for _ in transforms]
    with np.load(folder / "preprocessing.npz") as arrays:
        for path in arrays:
            index, _, key = path.partition("/")
            states[int(index)][key] = arrays[path]
    return Predictor(
        input_shape=tuple(saved["input_shape"]),
        input_size=saved["input_size"],
        preprocessing=Preprocessing(list(zip(transforms, states, strict=True))),
        parts={name: spec(Part, options) for name, options in saved["model"].items()},
        assign=saved["assign"],
        clusters=saved["clusters"],
        classes=saved["classes"],
        source=saved["source"],
    )

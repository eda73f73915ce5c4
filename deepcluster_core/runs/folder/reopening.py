"""Taking up a finished run again, with the data that it was made from."""

import contextlib
import json
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from deepcluster_core.data.dataset import Dataset
from deepcluster_core.data.hints import Hints
from deepcluster_core.data.labels import as_numbers
from deepcluster_core.errors import InputError, describe
from deepcluster_core.interfaces.evaluator import Outcome
from deepcluster_core.interfaces.source import FileSource
from deepcluster_core.model.predictor import Predictor
from deepcluster_core.model.saved import SavedModel, load_predictor
from deepcluster_core.recipe.loading import load_recipe
from deepcluster_core.recipe.sources import load, source_for
from deepcluster_core.registry.catalogue import Registry
from deepcluster_core.runs.folder.history import read_history
from deepcluster_core.runs.folder.identity import source_hash
from deepcluster_core.runs.folder.sheets import read_assignments
from deepcluster_core.training.finishing import Trained
from deepcluster_core.training.inputs import labels_of

KEPT_FACTS = "stages", "over_repeats", "repeats", "chosen", "candidates", "refined", "source_hash"
WITH_DATA = "with --data PATH, or with load_run(RUN, data=PATH)"
ROUNDING = 2e-3  # of the embeddings' largest value, between two machines or backends


class Reopened:
    """Each thing is read when it is first asked for. `data` says where the run's data is, if it has moved."""

    def __init__(self, folder: Path, registry: Registry, data: str | None = None) -> None:
        self.folder, self.registry = folder, registry
        self.saved = SavedModel(folder, registry)
        for name in "recipe.yaml", "metrics.json", "assignments.csv", "embeddings.npy":
            if not (folder / name).is_file():
                raise InputError(f"{folder} lacks {name}, so it can only predict. Fit the data again to go further.")

        self.recipe = load_recipe(folder / "recipe.yaml", registry)
        if data is not None:
            source = source_for(data, (), registry, self.saved.predictor.source)
            self.recipe = self.recipe.model_copy(update={"data": source})
        with self._blamed("metrics.json"):
            self.metrics: dict[str, Any] = dict(json.loads((folder / "metrics.json").read_bytes()))

    @cached_property
    def predictor(self) -> Predictor:
        """The model, with its weights."""
        return load_predictor(self.folder, self.registry)

    @cached_property
    def codes(self) -> np.ndarray:
        """The training rows' embeddings."""
        return self._array("embeddings.npy")

    @cached_property
    def assignments(self) -> Any:
        """The result for each row, as a DataFrame."""
        with self._blamed("assignments.csv"):
            table = read_assignments(self.folder / "assignments.csv", self.saved.predictor.cluster_map.names)
            if len(table) != len(self.codes):
                raise ValueError(f"it has {len(table):,} rows, and the run {len(self.codes):,}")
            return table

    @cached_property
    def dataset(self) -> Dataset:
        """The data, which is refused if it has changed."""
        source = self.recipe.data
        if source is None:
            raise InputError(f"{self.folder} was fitted in Python, and lacks its data. Name the file {WITH_DATA}.")
        if isinstance(source, FileSource) and not Path(str(source.path)).exists():
            raise InputError(f"The run's data, {source.path}, is no longer there. Say where it is {WITH_DATA}.")

        if "source_hash" in self.metrics:
            dataset = load(source)
            is_the_same = source_hash(dataset) == self.metrics["source_hash"]
        else:
            dataset, is_the_same = self._without_a_hash()
        if not is_the_same:
            now, then = dataset.x.shape[0], len(self.codes)
            how = f" It had {then:,} rows, and has {now:,}." if now != then else ""
            raise InputError(
                f"{getattr(source, 'path', source.name)} has changed since the run was made.{how} "
                "Give the original with --data PATH, or assign today's rows with 'dcluster predict'."
            )
        if dataset.ids is None and "source_hash" not in self.metrics:  # a DataFrame's index need not be in the file
            ids = self.assignments.index.tolist()
            return dataset if ids == list(map(str, range(len(ids)))) else replace(dataset, ids=ids)
        return dataset

    def trained(self) -> Trained:
        """Return the training as it ended. No costly feature is computed again."""
        dataset, predictor, codes = self.dataset, self.predictor, self.codes
        x = self._features()
        each = [codes, *(network.encode(x) for network in predictor.networks[1:])]
        each = [network.probabilities(own) for network, own in zip(predictor.networks, each, strict=True)]
        components = predictor.combined(each)

        model, labels = predictor.networks[0].model, labels_of(dataset, self.recipe)
        outcome = Outcome(model, codes, components, labels, None, x, predictor.preprocessing)
        trained = Trained(
            self.recipe,
            replace(dataset, hints=self._hints()) if (self.folder / "hints.json").exists() else dataset,
            predictor,
            replace(outcome, repeats=each if predictor.consensus else (), side=self._side()),
            components,
            history=self._history(),
            facts={key: self.metrics[key] for key in KEPT_FACTS if key in self.metrics},
            earlier={
                stage: [self.saved.weights(repeat, stage) for repeat in range(len(each))] for stage in self.saved.stages
            },
        )
        return trained.with_clusters(predictor.cluster_map)

    def _without_a_hash(self) -> tuple[Dataset, bool]:
        """Version 0.1.0 and Python read rows in other ways than today's sources. Then the embeddings have to agree."""
        with contextlib.suppress(InputError):
            dataset = load(self.recipe.data)
            if dataset.fingerprint == self.metrics.get("data_hash"):
                return dataset, True
        dataset = load(self.recipe.data, self.saved.predictor.layout)
        if dataset.x.shape[0] != len(self.codes):
            return dataset, False
        codes = self.predictor.transform(dataset.x, dataset.side)
        return dataset, np.allclose(codes, self.codes, rtol=0, atol=ROUNDING * np.abs(self.codes).max())

    def _features(self) -> np.ndarray:
        if (self.folder / "features.npy").exists():
            return self._array("features.npy")
        if not any(part.kind == "encoder" and part.trainable for part in self.predictor.parts.values()):
            is_costly = any(transform.costly for transform, _ in self.predictor.preprocessing.steps)
            if is_costly and self.codes.shape[1:] == self.predictor.row_shape:  # version 0.1.0 kept only these
                return self.codes
        return self.predictor.preprocessed(self.dataset.x, self.dataset.side)

    def _side(self) -> dict[str, Any]:
        wanted = {name for evaluator in self.recipe.evaluate for name in evaluator.side_columns()}
        return {name: as_numbers(column) for name, column in self.dataset.side.items() if name in wanted}

    def _hints(self) -> Hints:
        with self._blamed("hints.json"):
            return Hints(**json.loads((self.folder / "hints.json").read_bytes()))

    def _history(self) -> list[dict[str, Any]]:
        if not (self.folder / "history.csv").exists():
            return []
        with self._blamed("history.csv"):
            return read_history(self.folder / "history.csv")

    def _array(self, name: str) -> np.ndarray:
        with self._blamed(name):
            return np.asarray(np.load(self.folder / name, mmap_mode="r"))

    @contextlib.contextmanager
    def _blamed(self, name: str) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (ValueError, TypeError, LookupError, EOFError) as error:
            raise InputError(f"{self.folder / name} is damaged or was edited ({describe(error)}).") from None

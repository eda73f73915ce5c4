"""The scikit-learn interface. It trains, assigns and saves by the code that the command runs."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.metrics import silhouette_score
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from deepcluster_core.data.dataset import Dataset
from deepcluster_core.data.features import by_feature_names
from deepcluster_core.data.rows import Rows, as_rows, dense, form_of, in_pandas, sample
from deepcluster_core.data.series import regular_series, trained_steps
from deepcluster_core.errors import InputError, suggest
from deepcluster_core.interfaces.result import Result
from deepcluster_core.model.predictor import Predictor
from deepcluster_core.model.saved import load_predictor, save_model
from deepcluster_core.recipe.document import parse, read_text
from deepcluster_core.recipe.loading import RecipeLike, load_recipe
from deepcluster_core.recipe.overrides import Override
from deepcluster_core.recipe.schema import Recipe
from deepcluster_core.recipe.sources import adapted
from deepcluster_core.registry.catalogue import installed
from deepcluster_core.runs.fit import default_recipe, kind_of
from deepcluster_core.runs.folder.paths import create_folder
from deepcluster_core.runs.folder.results import finish_folder, write_recipe
from deepcluster_core.training.candidates import Training, check_ready
from deepcluster_core.training.repeats import Trained
from deepcluster_core.training.workers import Workers
from deepcluster_core.warnings import noted_warnings

SCORED_ROWS = 2_000
Side = Sequence[str] | Mapping[str, Any]
"""Side columns: names of a DataFrame's columns, or arrays by their names."""


@dataclass(frozen=True)
class _LastFit:
    """What `save` needs for a whole run folder."""

    recipe: Recipe
    trained: Trained
    seconds: float
    warnings: list[str]


class _Deep(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    recipe: RecipeLike | None
    settings: Mapping[str, Any] | None
    n_jobs: int | None
    _last_fit: _LastFit | None
    random_state: int | np.random.RandomState | None

    def transform(self, X: Any, side: Mapping[str, Any] | None = None) -> np.ndarray:
        """Return the rows' embeddings."""
        rows = self._rows(X)
        return self.predictor_.transform(rows, side or {})

    def result(self, X: Any, side: Mapping[str, Any] | None = None) -> Result:
        """Return each row's cluster, confidence, outlier score and name."""
        rows = self._rows(X)
        return self.predictor_.result(rows, side or {})

    def predict_proba(self, X: Any, side: Mapping[str, Any] | None = None) -> np.ndarray:
        """Return each row's probabilities over the clusters, or over `classes_`."""
        return self.result(X, side).probabilities

    def predict(self, X: Any, side: Mapping[str, Any] | None = None) -> np.ndarray:
        """Return each row's cluster or class."""
        rows = self._rows(X)
        return self.predictor_.predict(rows, side or {})

    def save(self, folder: str | PathLike[str]) -> None:
        """Write a run folder. An estimator that was loaded or unpickled has no training rows, and writes the model."""
        check_is_fitted(self)
        created, last = create_folder(Path(folder), ""), self._last_fit
        if last is None:
            save_model(self.predictor_, created, installed())
            return
        write_recipe(created, last.recipe)
        finish_folder(created, last.trained, installed(), time.perf_counter() - last.seconds, last.warnings)

    def _recipe(self, reference: RecipeLike, *first: Override) -> Recipe:
        seed = self.random_state
        if isinstance(seed, np.random.RandomState):
            seed = seed.randint(2**31)
        overrides = [
            *first,
            *(Override(key, _plain(value), "settings") for key, value in (self.settings or {}).items()),
        ]
        if "data.side" in (self.settings or {}):
            raise InputError("An estimator reads no file, so it has no 'data.side'. Use: fit(X, side=[NAME])")
        if seed is not None:
            overrides.append(Override("seed", int(seed), "random_state"))
        return load_recipe(reference, installed(), None, overrides).model_copy(update={"data": None})

    def _fit(self, recipe: Recipe, dataset: Dataset) -> Trained:
        started = time.perf_counter()
        check_ready(recipe, installed())
        recipe = adapted(recipe, dataset, installed())
        with noted_warnings() as warnings:
            trained = Training(recipe, dataset, installed()).run(lambda _: None, Workers(self.n_jobs))
        self._adopt(trained.predictor)
        self._last_fit = _LastFit(recipe, trained, time.perf_counter() - started, warnings)
        self.history_ = trained.history
        return trained

    def _adopt(self, predictor: Predictor) -> Self:
        self.predictor_, self._last_fit = predictor, None
        self.n_features_in_ = predictor.layout.shape[0]
        self._n_features_out = predictor.networks[0].context.code_size
        self.__dict__.pop("feature_names_in_", None)
        if predictor.layout.columns:
            self.feature_names_in_ = np.array(predictor.layout.columns, dtype=object)
        if predictor.classes:
            self.classes_ = np.array(predictor.classes)
        else:
            self.n_clusters_ = len(predictor.cluster_map.names)
        return self

    def _rows(self, X: Any, fitting: bool = False) -> Rows:
        """Tables and texts go on as they are. Anything else gets scikit-learn's checks and messages."""
        if not fitting:
            check_is_fitted(self)
        if hasattr(X, "obs") and hasattr(X, "X"):
            raise InputError("Give the AnnData's matrix of counts, such as adata.X.")
        X = in_pandas(X)
        kind = getattr(self, "kind", None) if fitting else self.predictor_.layout.kind
        if kind == "series":
            return self._series(X, fitting)
        names = None if fitting else self.predictor_.layout.feature_names
        if names and form_of(X) == "table":  # such as genes, in any order
            return by_feature_names(dense(X), list(X.columns), names)
        if _is_a_list_of_texts(X):
            names = None if fitting else self.predictor_.layout.columns
            name = names[0] if names and len(names) == 1 else "text"
            X = pd.DataFrame({name: list(X)})
        if form_of(X) == "table":
            return as_rows(X)
        if fitting or len(self.predictor_.layout.shape) == 1:
            checks = {"accept_sparse": "csr", "allow_nd": True, "ensure_min_samples": 2 if fitting else 1}
            try:
                X = (
                    check_array(X, estimator=self, **checks)
                    if fitting
                    else validate_data(self, X, reset=False, **checks)
                )
            except ValueError as error:
                raise InputError(str(error)) from None
        return as_rows(X)

    def _series(self, X: Any, fitting: bool) -> Rows:
        """At `fit`, a table stays one until its side columns are set apart."""
        layout = None if fitting else self.predictor_.layout
        if form_of(X) == "table":
            table = as_rows(X)
            if layout is None:
                return table
            X = table[trained_steps(table, layout.conventions) or table.columns]
        series = X if form_of(X) == "array" else dense(X)  # a list counts as an array, and may be of unequal lengths
        return regular_series(series, layout.shape if layout else None)

    def __getstate__(self) -> dict[str, Any]:
        """A pickle leaves out the training rows."""
        state = super().__getstate__()
        return state | {"_last_fit": None} if "_last_fit" in state else state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


class DeepClusterer(ClusterMixin, _Deep):
    """Cluster rows by a recipe.

    `n_clusters` is a number, "auto" or a range such as "4..8"; by default it is the recipe's.
    `recipe` is a name, a path, or a mapping that may hold components; by default it is the one for the kind of data.
    `settings` maps dotted keys to values, as `--set` does. `n_jobs` is the number of repeats at a time.
    `random_state` replaces the recipe's seed. `kind` says what the rows are, as `--kind` does.
    """

    def __init__(
        self,
        n_clusters: int | str | None = None,
        *,
        kind: str | None = None,
        recipe: RecipeLike | None = None,
        settings: Mapping[str, Any] | None = None,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_clusters, self.kind = n_clusters, kind
        self.recipe, self.settings = recipe, settings
        self.n_jobs, self.random_state = n_jobs, random_state

    def fit(self, X: Any, y: Any = None, side: Side = ()) -> Self:
        """Train, and set `labels_`. `y` is ignored. `side` names or gives columns that are not features."""
        dataset = replace(_dataset(self._rows(X, fitting=True), side), kind=self.kind)
        if self.kind == "series" and form_of(dataset.x) == "table":
            dataset = replace(dataset, x=regular_series(dense(dataset.x)), conventions={"steps": list(dataset.x)})
        reference = self.recipe or default_recipe(kind_of(dataset, installed(), self.settings or ()), installed())
        count = int(self.n_clusters) if isinstance(self.n_clusters, np.integer) else self.n_clusters
        if count is None:
            recipe = self._recipe(reference)
        elif count == 1:  # a recipe refuses it as useless, but a search over the number may begin there
            recipe = self._recipe(reference, Override("clusters", 2, "n_clusters")).model_copy(update={"clusters": 1})
        else:
            recipe = self._recipe(reference, Override("clusters", count, "n_clusters"))
        if recipe.split:
            raise InputError("This recipe has a 'split', so it is a classifier. Use DeepClassifier.")
        self.labels_ = self._fit(recipe, dataset).outcome.assigned
        return self

    def score(self, X: Any, y: Any = None) -> float:
        """Return the silhouette of the preprocessed rows, which needs no labels. It favours round clusters."""
        rows = sample(self._rows(X), SCORED_ROWS, np.random.default_rng(0))
        x, assigned = self.predictor_.preprocessed(rows), self.predictor_.predict(rows)
        is_defined = 1 < len(set(assigned)) < len(x)
        return float(silhouette_score(x.reshape(len(x), -1), assigned)) if is_defined else 0.0


class DeepClassifier(ClassifierMixin, _Deep):
    """Classify rows by a recipe that has a `split`. No rows are set aside for a test, and -1 is a class like any other.

    The parameters are those of `DeepClusterer`, without `n_clusters` and `kind`.
    """

    def __init__(
        self,
        *,
        recipe: RecipeLike | None = None,
        settings: Mapping[str, Any] | None = None,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.recipe, self.settings, self.n_jobs, self.random_state = recipe, settings, n_jobs, random_state

    def fit(self, X: Any, y: Any, side: Side = ()) -> Self:
        """Train, and set `classes_`. `side` names or gives columns that are not features."""
        rows = self._rows(X, fitting=True)
        if y is None:
            raise InputError("DeepClassifier requires y to be passed, but the target y is None.")
        y = column_or_1d(y, warn=True)
        check_classification_targets(y)
        recipe = self._recipe(self.recipe or default_recipe("classifier", installed()), Override("minus_one", "class"))
        if not recipe.split:
            raise InputError("This recipe has no 'split', so it is a clustering. Use DeepClusterer.")
        without_a_test = recipe.split.model_copy(update={"test": 0.0})
        self._fit(recipe.model_copy(update={"split": without_a_test}), _dataset(rows, side, y))
        return self


def load_run(folder: str | PathLike[str]) -> DeepClusterer | DeepClassifier:
    """Return a saved run as a fitted estimator, on either backend. Nothing in the folder is executed or imported."""
    predictor, recipe = load_predictor(folder, installed()), Path(folder, "recipe.yaml").resolve()
    reference = str(recipe) if recipe.exists() else None
    if predictor.classes:
        return DeepClassifier(recipe=reference)._adopt(predictor)
    has_candidates = reference is not None and _has_candidates(recipe)  # which may set the number themselves
    clusterer = DeepClusterer(
        None if has_candidates else predictor.clusters, kind=predictor.layout.kind, recipe=reference
    )
    clusterer._adopt(predictor)
    assignments = Path(folder, "assignments.csv")
    if assignments.exists():
        clusterer.labels_ = pd.read_csv(assignments, usecols=["cluster"])["cluster"].to_numpy()
    return clusterer


def _has_candidates(recipe: Path) -> bool:
    try:
        keys = parse(read_text(recipe), str(recipe)).data
    except InputError:  # predicting needs no recipe
        return False
    return isinstance(keys, dict) and bool(keys.get("candidates"))


def _dataset(rows: Rows, side: Side, labels: np.ndarray | None = None) -> Dataset:
    """A side column is never a feature too."""
    columns = list(rows.columns) if form_of(rows) == "table" else []
    if not isinstance(side, Mapping):
        names = [side] if isinstance(side, str) else list(side or ())
        for name in names:
            if name not in columns:
                hint = suggest(str(name), columns) if columns else f"Give its values: side={{'{name}': values}}"
                raise InputError(f"side: X has no column '{name}'. {hint}")
        side = {name: rows[name] for name in names}
    if columns:
        rows = rows.drop(columns=[name for name in side if name in columns])
    return Dataset(rows, labels, side=side)


def _plain(value: Any) -> Any:
    """A grid search gives NumPy's numbers, and a recipe takes Python's."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value


def _is_a_list_of_texts(X: Any) -> bool:
    is_a_list = isinstance(X, list | tuple | pd.Series | np.ndarray)
    return is_a_list and len(X) > 0 and isinstance(next(iter(X)), str)

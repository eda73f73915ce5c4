"""What the estimators have in common."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from deepcluster_core.data.dataset import Dataset
from deepcluster_core.data.features import by_feature_names
from deepcluster_core.data.rows import Rows, as_rows, dense, form_of, in_pandas
from deepcluster_core.data.series import regular_series, trained_steps
from deepcluster_core.errors import InputError
from deepcluster_core.estimators.inputs import is_a_list_of_texts, plain_value
from deepcluster_core.interfaces.result import Result
from deepcluster_core.model.predictor import Predictor
from deepcluster_core.model.saved import save_model
from deepcluster_core.model.standalone import keras_encoder
from deepcluster_core.recipe.loading import RecipeLike, load_recipe
from deepcluster_core.recipe.overrides import Override
from deepcluster_core.recipe.schema import Recipe
from deepcluster_core.recipe.sources import adapted, with_hints
from deepcluster_core.registry.catalogue import installed
from deepcluster_core.runs.export.exporting import ENCODER, export, export_encoder, export_run
from deepcluster_core.runs.export.rows import Clustered
from deepcluster_core.runs.folder.paths import create_folder
from deepcluster_core.runs.folder.reopening import Reopened
from deepcluster_core.runs.folder.results import finish_folder, own_metrics, write_recipe
from deepcluster_core.training.candidates import Training, check_ready
from deepcluster_core.training.finishing import Trained
from deepcluster_core.training.progress import Position, Watch
from deepcluster_core.training.workers import Workers
from deepcluster_core.warnings import noted_warnings


@dataclass(frozen=True)
class LastFit:
    """What `save` needs for a whole run folder."""

    recipe: Recipe
    trained: Trained
    seconds: float
    warnings: list[str]


class Deep(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """What the two estimators share."""

    recipe: RecipeLike | None
    settings: Mapping[str, Any] | None
    n_jobs: int | None
    _last_fit: LastFit | None
    _folder: Path | None
    _data: str | None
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

    def outlier_scores(self, X: Any, side: Mapping[str, Any] | None = None) -> np.ndarray:
        """Return for each row the share of the training rows that are less strange."""
        scores = self.result(X, side).outlier
        if scores is None:
            raise InputError("Version 0.1.0 saved this run, without outlier scores. Fit it again.")
        return scores

    def preprocess(self, X: Any, side: Mapping[str, Any] | None = None) -> np.ndarray:
        """Return the rows as the encoder reads them."""
        rows = self._rows(X)
        return self.predictor_.preprocessed(rows, side or {})

    def keras_encoder(self) -> Any:
        """Return a copy of the trained encoder, as a `keras.Model` of Keras's own layers."""
        check_is_fitted(self)
        return keras_encoder(self.predictor_)

    def export(self, out: str | PathLike[str]) -> None:
        """Write the training rows with their results, or the encoder, as `dcluster export` does."""
        check_is_fitted(self)
        if Path(out).suffix.lower() == ENCODER:
            export_encoder(self.predictor_, Path(out))
            return
        if self._folder:
            export_run(self._folder, Path(out), self._data, installed())
            return
        trained = self._trained()
        result = trained.outcome.result
        columns = {name: getattr(result, name) for name in ("cluster", "confidence", "outlier", "name")}
        source = trained.recipe.data
        export(
            Clustered(trained.dataset, source, self.predictor_, pd.DataFrame(columns), trained.outcome.codes), Path(out)
        )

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
            *(Override(key, plain_value(value), "settings") for key, value in (self.settings or {}).items()),
        ]
        if "data.side" in (self.settings or {}):
            raise InputError("An estimator reads no file, so it has no 'data.side'. Use: fit(X, side=[NAME])")
        if seed is not None:
            overrides.append(Override("seed", int(seed), "random_state"))
        return load_recipe(reference, installed(), None, overrides).model_copy(update={"data": None})

    def _fit(self, recipe: Recipe, dataset: Dataset, callback: Watch | None) -> Self:
        started = time.perf_counter()
        check_ready(recipe, installed())
        recipe = adapted(recipe, dataset, installed())
        dataset = dataset if dataset.hints else with_hints(dataset, recipe)

        def watch(position: Position) -> None:
            if callback and position.ends_epoch:
                callback(position)

        workers = Workers(1 if callback else self.n_jobs)  # in another process, it could not reach the caller
        with noted_warnings() as warnings:
            trained = Training(recipe, dataset, installed()).run(watch, workers)
        return self._adopt_fit(LastFit(recipe, trained, time.perf_counter() - started, warnings))

    def _adopt_fit(self, last: LastFit) -> Self:
        self._adopt(last.trained.predictor)
        self._last_fit, self.history_ = last, last.trained.history
        self.outlier_scores_ = last.trained.outcome.result.outlier
        with noted_warnings() as warnings:
            metrics = own_metrics(last.trained)
        self.metrics_ = metrics | {"seconds": round(last.seconds, 2), "warnings": [*last.warnings, *warnings]}
        return self

    def _trained(self) -> Trained:
        """Return the training rows and their results: from memory, or else by way of the run's folder."""
        if self._last_fit:
            return self._last_fit.trained
        if self._folder:
            return Reopened(self._folder, installed(), self._data).trained()
        raise InputError("An estimator that was unpickled has no training rows. Use save and load_run, or fit again.")

    def _adopt(self, predictor: Predictor) -> Self:
        self.predictor_, self._last_fit, self._folder = predictor, None, None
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
        if is_a_list_of_texts(X):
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

"""The estimator that clusters."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClusterMixin, clone
from sklearn.metrics import silhouette_score
from sklearn.utils.validation import check_is_fitted

from deepcluster_core.data.rows import dense, form_of, sample
from deepcluster_core.data.series import regular_series
from deepcluster_core.errors import InputError
from deepcluster_core.estimators.base import Deep, LastFit
from deepcluster_core.estimators.inputs import HintsLike, Side, classes_in, dataset_of, hints_of, plain_value
from deepcluster_core.estimators.summary import Summary
from deepcluster_core.model.centres import centres_of
from deepcluster_core.model.predictor import Predictor
from deepcluster_core.recipe.loading import RecipeLike
from deepcluster_core.recipe.overrides import Override
from deepcluster_core.registry.catalogue import installed
from deepcluster_core.runs.fit import default_recipe, kind_of
from deepcluster_core.runs.folder.reopening import Reopened
from deepcluster_core.runs.folder.sheets import cluster_records
from deepcluster_core.runs.refine import check_refinable
from deepcluster_core.training.edits import Edits
from deepcluster_core.training.progress import Watch
from deepcluster_core.training.refining import refine
from deepcluster_core.warnings import noted_warnings

SCORED_ROWS = 2_000


class DeepClusterer(ClusterMixin, Deep):
    """Cluster rows by a recipe.

    `n_clusters` is a number, "auto" or a range such as "4..8"; by default it is the recipe's.
    `recipe` is a name, a path, or a mapping that may hold components; by default it is the one for the kind of data.
    `settings` maps dotted keys to values, as `--set` does. `n_jobs` is the number of repeats at a time.
    `random_state` replaces the recipe's seed. `kind` says what the rows are, as `--kind` does.
    """

    _centres: Any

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

    def fit(
        self, X: Any, y: Any = None, side: Side = (), hints: HintsLike | None = None, callback: Watch | None = None
    ) -> Self:
        """Train, and set `labels_`. `y` only scores. `side` names or gives columns that are not features.

        `hints` are labels by id, as in `{3: "spam"}`; pairs, as in `[(3, 8, True)]`; or a table as for `--hints`.
        An id is a DataFrame's index, and otherwise a position.
        `callback` gets a `Position` after each epoch.
        """
        rows = self._rows(X, fitting=True)
        dataset = replace(dataset_of(X, rows, side, classes_in(y, rows.shape[0])), kind=self.kind)
        if self.kind == "series" and form_of(dataset.x) == "table":
            dataset = replace(dataset, x=regular_series(dense(dataset.x)), conventions={"steps": list(dataset.x)})
        if hints is not None:
            dataset = replace(dataset, hints=hints_of(hints, dataset))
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
        return self._fit(recipe, dataset, callback)

    def refine(
        self,
        *,
        merge: Sequence[int] | Sequence[Sequence[int]] = (),
        split: int | Sequence[int] | Mapping[int, int] = (),
        names: Mapping[int, str] | None = None,
        n_clusters: int | str | None = None,
        hints: HintsLike | None = None,
    ) -> Self:
        """Return a new fitted estimator, as `dcluster refine` makes a new run. This one stays as it is.

        `merge` is a list of clusters, or several lists. `split` is a cluster, a list, or `{cluster: parts}`.
        """
        check_is_fitted(self)
        started, merges, splits = time.perf_counter(), plain_value(merge), plain_value(split)
        if not isinstance(splits, Mapping):
            splits = dict.fromkeys(splits if isinstance(splits, list) else [splits], 2)
        edits = Edits(
            merges=[merges] if merges and not isinstance(merges[0], list) else merges,
            splits={int(cluster): parts for cluster, parts in splits.items()},
            names={int(cluster): name for cluster, name in (names or {}).items()},
            clusters=plain_value(n_clusters),
            has_hints=hints is not None,
        )
        check_refinable(self.predictor_, edits)

        with noted_warnings() as warnings:
            before = self._trained()
            given = None if hints is None else hints_of(hints, before.dataset)
            trained = refine(before, edits, given, installed(), str(self._folder) if self._folder else None)
        return clone(self)._adopt_fit(LastFit(trained.recipe, trained, time.perf_counter() - started, warnings))

    def summary(self) -> Summary:
        """Return the clusters' names, sizes and descriptions, to display in a notebook or to print."""
        check_is_fitted(self)
        return Summary(self.clusters_)

    @property
    def clusters_(self) -> pd.DataFrame:
        """Each cluster's name, size, share and description."""
        sizes = np.bincount(self.labels_, minlength=self.n_clusters_)
        return pd.DataFrame(cluster_records(self.predictor_.cluster_map, sizes)).set_index("cluster")

    @property
    def cluster_centers_(self) -> Any:
        """The mean rows, in the data's own units. Those of a table are a DataFrame, with the commonest categories."""
        if self._centres is None:  # a loaded run has to read its data for them
            dataset = (
                Reopened(self._folder, installed(), self._data).dataset if self._folder else self._trained().dataset
            )
            self._centres = centres_of(dataset, self.labels_, self.n_clusters_, self.predictor_.preprocessing)
        return self._centres

    def score(self, X: Any, y: Any = None) -> float:
        """Return the silhouette of the preprocessed rows, which needs no labels. It favours round clusters."""
        rows = sample(self._rows(X), SCORED_ROWS, np.random.default_rng(0))
        x, assigned = self.predictor_.preprocessed(rows), self.predictor_.predict(rows)
        is_defined = 1 < len(set(assigned)) < len(x)
        return float(silhouette_score(x.reshape(len(x), -1), assigned)) if is_defined else 0.0

    def _adopt_fit(self, last: LastFit) -> Self:
        super()._adopt_fit(last)
        self.labels_ = last.trained.outcome.assigned
        self._centres = centres_of(last.trained.dataset, self.labels_, self.n_clusters_, self.predictor_.preprocessing)
        return self

    def _adopt(self, predictor: Predictor) -> Self:
        self._centres = None
        return super()._adopt(predictor)

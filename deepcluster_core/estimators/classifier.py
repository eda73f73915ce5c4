"""The estimator that classifies."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from deepcluster_core.errors import InputError
from deepcluster_core.estimators.base import Deep
from deepcluster_core.estimators.inputs import Side, dataset_of
from deepcluster_core.recipe.loading import RecipeLike
from deepcluster_core.recipe.overrides import Override
from deepcluster_core.registry.catalogue import installed
from deepcluster_core.runs.fit import default_recipe
from deepcluster_core.training.progress import Watch


class DeepClassifier(ClassifierMixin, Deep):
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

    def fit(self, X: Any, y: Any, side: Side = (), callback: Watch | None = None) -> Self:
        """Train, and set `classes_`. `side` and `callback` are as for `DeepClusterer`."""
        rows = self._rows(X, fitting=True)
        if y is None:
            raise InputError("DeepClassifier requires y to be passed, but the target y is None.")
        y = column_or_1d(y, warn=True)
        check_classification_targets(y)
        recipe = self._recipe(self.recipe or default_recipe("classifier", installed()), Override("minus_one", "class"))
        if not recipe.split:
            raise InputError("This recipe has no 'split', so it is a clustering. Use DeepClusterer.")
        without_a_test = recipe.split.model_copy(update={"test": 0.0})
        return self._fit(recipe.model_copy(update={"split": without_a_test}), dataset_of(X, rows, side, y), callback)

"""The scikit-learn interface. It trains, assigns and saves by the code that the command runs."""

from deepcluster_core.estimators.classifier import DeepClassifier
from deepcluster_core.estimators.clusterer import DeepClusterer
from deepcluster_core.estimators.loading import load_run

__all__ = ["DeepClassifier", "DeepClusterer", "load_run"]

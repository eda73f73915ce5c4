"""Priors that are a point per cluster, the k-means loss, and the running means that move the points."""

from .loss import Kmeans
from .priors import Centroids, StudentT
from .update import OnlineKmeans

__all__ = ["Centroids", "Kmeans", "OnlineKmeans", "StudentT"]

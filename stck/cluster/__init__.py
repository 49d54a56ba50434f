"""Clustering, as thin estimators over a distance matrix or bags of words."""

from stck.cluster.divisive import DivisiveClustering
from stck.cluster.hdbscan import HDBSCAN
from stck.cluster.kmedoids import KMedoids
from stck.cluster.mixture import MultinomialMixture

__all__ = ["HDBSCAN", "DivisiveClustering", "KMedoids", "MultinomialMixture"]

"""Clustering, as thin estimators over a distance matrix or bags of words."""

from stck.learners.cluster.divisive import DivisiveClustering
from stck.learners.cluster.graph import GraphClustering
from stck.learners.cluster.hdbscan import HDBSCAN
from stck.learners.cluster.kmedoids import KMedoids
from stck.learners.cluster.mixture import MultinomialMixture

__all__ = ["HDBSCAN", "DivisiveClustering", "GraphClustering", "KMedoids", "MultinomialMixture"]

"""Clustering, as thin estimators over a distance matrix."""

from stck.cluster.hdbscan import HDBSCAN
from stck.cluster.kmedoids import KMedoids

__all__ = ["HDBSCAN", "KMedoids"]

"""Compare, cluster and screen trajectories with fast convolution and alignment kernels."""

from stck import datasets, plot, soccer, spatial, temporal
from stck.errors import MatrixTooLargeError, StckError, StckWarning
from stck.io import read
from stck.learners.anomaly import AnomalyDetector
from stck.learners.cluster import (
    HDBSCAN,
    DivisiveClustering,
    GraphClustering,
    KMedoids,
    MultinomialMixture,
)
from stck.learners.comparison import Comparison, compare
from stck.learners.embedding import Embedding
from stck.learners.search.finding import find
from stck.learners.search.neighbours import NearestNeighbors
from stck.learners.stream import Stream
from stck.measures import registry as _registry
from stck.measures.matrices import distances, gram
from stck.measures.registry import *  # noqa: F403
from stck.persistence.saving import load, save
from stck.trajectories import Trajectories, Trajectory, concat
from stck.viz.reports import report

__version__ = "0.1.0"

__all__ = [
    "HDBSCAN",
    "AnomalyDetector",
    "Comparison",
    "DivisiveClustering",
    "Embedding",
    "GraphClustering",
    "KMedoids",
    "MatrixTooLargeError",
    "MultinomialMixture",
    "NearestNeighbors",
    "StckError",
    "StckWarning",
    "Stream",
    "Trajectories",
    "Trajectory",
    "compare",
    "concat",
    "datasets",
    "distances",
    "find",
    "gram",
    "load",
    "plot",
    "read",
    "report",
    "save",
    "soccer",
    "spatial",
    "temporal",
]
__all__ += [kind.__name__ for kind in _registry.MEASURES.values()]

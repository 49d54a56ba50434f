"""Compare, cluster and screen trajectories with fast convolution and alignment kernels."""

from stck import datasets, plot, soccer, spatial, temporal
from stck.errors import MatrixTooLargeError, StckError, StckWarning
from stck.io import read
from stck.learners.anomaly import AnomalyDetector
from stck.learners.cluster import HDBSCAN, DivisiveClustering, KMedoids, MultinomialMixture
from stck.learners.comparison import Comparison, compare
from stck.learners.embedding import Embedding
from stck.learners.search.neighbours import NearestNeighbors
from stck.learners.stream import Stream
from stck.measures.distances.dtw import DTW
from stck.measures.distances.hausdorff import Hausdorff
from stck.measures.kernels.gak import GAK
from stck.measures.kernels.stck import STCK
from stck.measures.kernels.zones import ZoneKernel
from stck.measures.matrices import distances, gram
from stck.persistence.saving import load, save
from stck.trajectories import Trajectories, Trajectory, concat
from stck.viz.reports import report

__version__ = "0.1.0"

__all__ = [
    "DTW",
    "GAK",
    "HDBSCAN",
    "STCK",
    "AnomalyDetector",
    "Comparison",
    "DivisiveClustering",
    "Embedding",
    "Hausdorff",
    "KMedoids",
    "MatrixTooLargeError",
    "MultinomialMixture",
    "NearestNeighbors",
    "StckError",
    "StckWarning",
    "Stream",
    "Trajectories",
    "Trajectory",
    "ZoneKernel",
    "compare",
    "concat",
    "datasets",
    "distances",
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

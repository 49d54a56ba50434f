"""Compare and cluster trajectories with spatio-temporal convolution kernels."""

from stck import datasets, spatial, temporal
from stck.cluster import HDBSCAN, KMedoids
from stck.errors import MatrixTooLargeError, StckError, StckWarning
from stck.io import read
from stck.kernels.dtw import DTW
from stck.kernels.gak import GAK
from stck.kernels.hausdorff import Hausdorff
from stck.kernels.matrices import distances, gram
from stck.kernels.stck import STCK
from stck.kernels.zones import ZoneKernel
from stck.trajectories import Trajectories, Trajectory, concat

__version__ = "0.1.0"

__all__ = [
    "DTW",
    "GAK",
    "HDBSCAN",
    "STCK",
    "Hausdorff",
    "KMedoids",
    "MatrixTooLargeError",
    "StckError",
    "StckWarning",
    "Trajectories",
    "Trajectory",
    "ZoneKernel",
    "concat",
    "datasets",
    "distances",
    "gram",
    "read",
    "spatial",
    "temporal",
]

"""Spatial kernels: how alike two snapshots are."""

from stck.kernels.spatial.base import SpatialKernel
from stck.kernels.spatial.distribution import Distribution
from stck.kernels.spatial.finite import Counts, Multinomial
from stck.kernels.spatial.points import Centroid, ObjectWise

__all__ = ["Centroid", "Counts", "Distribution", "Multinomial", "ObjectWise", "SpatialKernel"]

"""Spatial kernels: how alike two snapshots are."""

from stck.measures.spatial.base import SpatialKernel
from stck.measures.spatial.distribution import Distribution
from stck.measures.spatial.finite import Counts, Multinomial
from stck.measures.spatial.points import Centroid, ObjectWise

__all__ = ["Centroid", "Counts", "Distribution", "Multinomial", "ObjectWise", "SpatialKernel"]

"""Spatial kernels: how alike two snapshots are."""

from stck.measures.spatial import (
    Centroid,
    Counts,
    Distribution,
    Multinomial,
    ObjectWise,
    SpatialKernel,
)

__all__ = ["Centroid", "Counts", "Distribution", "Multinomial", "ObjectWise", "SpatialKernel"]

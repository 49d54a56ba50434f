"""How alike two symbols are. Each formula's last fields hold the speed and shape, if any."""

from functools import cache
from typing import Any

import numpy as np

from stck.arrays import Floats
from stck.engine.simd import Formula, where, zero_like
from stck.measures.kernels.zones.partition import Partition
from stck.measures.spatial.elementary import squared_distance, squared_gap


def _same_zone(a: Any, b: Any) -> Any:
    return where(a[0] == b[0], 1.0, 0.0), squared_gap(a, b, 1)


@cache
def _shared_border(dims: int) -> Any:
    """The fields are the zone, its two corners, and what one unit of border scores."""

    def shared_border(a: Any, b: Any) -> Any:
        border, n_touching = zero_like(b[0]) + 1.0, zero_like(b[0])
        for low in range(1, dims + 1):
            overlap = min(a[low + dims], b[low + dims]) - max(a[low], b[low])
            border *= where(overlap == 0.0, a[2 * dims + 1], max(overlap, 0.0))
            n_touching += where(overlap == 0.0, 1.0, 0.0)
        score = where(a[0] == b[0], 1.0, where(n_touching == 1.0, border, 0.0))
        return score, squared_gap(a, b, 2 * dims + 2)

    return shared_border


def describe_zones(name: str, scene: Partition, unit: float, n_more: int) -> tuple[Formula, Floats]:
    """The formula and its (fields, zones), which `n_more` fields of each symbol will follow.

    Centroids that lie `unit` apart score one half.
    """
    zones = np.arange(len(scene.sizes), dtype=np.float64)
    if name == "centroid":
        fields = scene.centroids.T / unit
        return squared_distance(len(fields) + n_more), fields
    if name == "dirac" or len(zones) == 1:
        return Formula(_same_zone, 1 + n_more), zones[None]
    lower, upper = (corner / unit for corner in scene.boxes())
    sides = upper - lower
    perimeter = 2 * (sides.prod(axis=1, keepdims=True) / sides).sum(axis=1).max()
    fields = np.vstack([zones, lower.T, upper.T, np.full(len(zones), 1 / (2 * perimeter))])
    return Formula(_shared_border(sides.shape[1]), len(fields) + n_more), fields

"""The median distance between points, for "auto" widths."""

import math

import numpy as np

from stck.arrays import Floats
from stck.engine.simd import compiled

# A Fibonacci lattice of this many pairs covers the square of all pairs more evenly than chance.
N_PAIRS, PARTNER_STEP = 317_811, 196_418


@compiled
def _lattice_distances(axes: Floats) -> Floats:
    n, distances = axes.shape[1], np.empty(N_PAIRS)
    for pair in range(N_PAIRS):
        first, second = pair * n // N_PAIRS, pair * PARTNER_STEP % N_PAIRS * n // N_PAIRS
        squared = 0.0
        for axis in range(len(axes)):
            squared += (axes[axis, first] - axes[axis, second]) ** 2
        distances[pair] = math.sqrt(squared)
    return distances


def _median(values: Floats) -> float:
    """Several times quicker than `np.median`, and it reorders the values."""
    middle = len(values) // 2
    values.partition(middle)
    return float(values[middle] + values[: middle + len(values) % 2].max()) / 2


def median_distance(axes: Floats) -> float:
    """Over pairs of (dims, points), or over those apart if most coincide; 1 if all do."""
    if math.comb(axes.shape[1], 2) <= N_PAIRS:
        first, second = np.triu_indices(axes.shape[1], 1)
        distances = np.linalg.norm(axes[:, first] - axes[:, second], axis=0)
    else:
        # Sorting along a slant that no grid shares makes the order of the input irrelevant.
        slant = sum(axis / math.pi**power for power, axis in enumerate(axes))
        distances = _lattice_distances(axes.take(np.argsort(slant), axis=1))
    if not distances.any():
        return 1.0
    return _median(distances) or _median(distances[distances > 0])

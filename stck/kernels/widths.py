"""The median distance between points, for "auto" widths."""

import math

import numpy as np

from stck.arrays import Floats

# A Fibonacci lattice of this many pairs covers the square of all pairs more evenly than chance.
N_PAIRS, PARTNER_STEP = 317_811, 196_418


def median_distance(axes: Floats) -> float:
    """Over pairs of (dims, points), or over those apart if most coincide; 1 if all do."""
    n = axes.shape[1]
    if math.comb(n, 2) <= N_PAIRS:
        first, second = np.triu_indices(n, 1)
    else:
        # Sorting along a slant that no grid shares makes the order of the input irrelevant.
        slant = sum(axis / math.pi**power for power, axis in enumerate(axes))
        axes, pairs = axes.take(np.argsort(slant), axis=1), np.arange(N_PAIRS)
        first, second = pairs * n // N_PAIRS, pairs * PARTNER_STEP % N_PAIRS * n // N_PAIRS
    distances = np.sqrt(sum(np.square(axis[first] - axis[second]) for axis in axes))
    if not distances.any():
        return 1.0
    return float(np.median(distances) or np.median(distances[distances > 0]))

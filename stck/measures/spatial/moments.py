"""Statistics of a group's members in each snapshot."""

import math
from itertools import pairwise

import numpy as np

from stck.arrays import Floats, Ints, offsets_of, run_offsets
from stck.engine.simd import compiled
from stck.trajectories.snapshots import Members

# In one compiled call, which bounds the wait for Ctrl-C.
STEPS_AT_ONCE = 2**28


def centroids(members: Members, origin: Floats) -> Floats:
    """The (dims, snapshots) means, measured from `origin`."""
    if members.is_lone:
        return np.subtract(members.positions.T, origin[:, None], order="C")
    return np.asarray(_means(members.positions, members.offsets, origin))


@compiled
def _means(positions: Floats, offsets: Ints, origin: Floats) -> Floats:
    means = np.empty((len(origin), len(offsets) - 1))
    for snapshot in range(len(offsets) - 1):
        start, stop = offsets[snapshot], offsets[snapshot + 1]
        for axis in range(len(origin)):
            total = 0.0
            for row in range(start, stop):
                total += positions[row, axis] - origin[axis]
            means[axis, snapshot] = total / (stop - start)
    return means


@compiled
def sample_covariances(positions: Floats, offsets: Ints, origin: Floats, means: Floats) -> Floats:
    """(dims, dims, snapshots), divided by n - 1; zero for one member."""
    dims = len(origin)
    covariances = np.empty((dims, dims, len(offsets) - 1))
    for snapshot in range(len(offsets) - 1):
        start, stop = offsets[snapshot], offsets[snapshot + 1]
        for u in range(dims):
            for v in range(u + 1):
                total = 0.0
                for row in range(start, stop):
                    along_u = positions[row, u] - origin[u] - means[u, snapshot]
                    total += along_u * (positions[row, v] - origin[v] - means[v, snapshot])
                covariances[u, v, snapshot] = total / max(stop - start - 1, 1)
                covariances[v, u, snapshot] = covariances[u, v, snapshot]
    return covariances


def mean_spacing(positions: Floats, offsets: Ints) -> float:
    """The mean distance over all pairs of members that share a snapshot; 0 if there is none."""
    sizes = np.diff(offsets)
    pairs = offsets_of(sizes * (sizes - 1) // 2)
    edges = run_offsets(pairs[:-1] * positions.shape[1] // STEPS_AT_ONCE)
    total = sum(_total_spacing(positions, offsets[a : b + 1]) for a, b in pairwise(edges))
    return float(total / max(pairs[-1], 1))


@compiled
def _total_spacing(positions: Floats, offsets: Ints) -> float:
    total = 0.0
    for snapshot in range(len(offsets) - 1):
        start, stop = np.uint64(offsets[snapshot]), np.uint64(offsets[snapshot + 1])
        in_snapshot = 0.0
        for first in range(start, stop):
            for second in range(start, first):
                squared = 0.0
                for axis in range(positions.shape[1]):
                    squared += (positions[first, axis] - positions[second, axis]) ** 2
                in_snapshot += math.sqrt(squared)
        total += in_snapshot
    return total

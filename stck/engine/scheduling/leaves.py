"""Lower bounds on the distance from a query to each leaf, which is a run of similar trajectories.

A trajectory's key is a few short vectors. Between two keys, the greatest distance of two like
vectors is at most the distance of the trajectories.
"""

from functools import cache
from typing import Any

import numpy as np
from numba import types

from stck.arrays import Floats, Ints
from stck.engine.scheduling.workers import Loop, Workers
from stck.engine.simd.compiler import Function, inline
from stck.engine.simd.fields import fields_type, viewer
from stck.engine.simd.lanes import min_lanes, zero_like

LEAF = 16
# So many leaves stay in the processor's cache while all the queries pass.
SPAN = 64
# Far more than the rounding of keys in float32, as a share of a key's length and of a distance.
ROUNDING = 1e-4
KEYS = types.Tuple([fields_type(np.float32), fields_type(np.float32), types.int64[::1]])


def _bounds_job() -> Function:
    key, keys = viewer(None, 1, np.float32), viewer(None, LEAF, np.float32)

    @inline
    def bound(data: Any, job: Ints, out: Floats, cursor: Ints) -> None:
        leaves, queries, edges = data
        for row in range(len(queries)):
            a = key(queries, row, 0)
            for leaf in range(job[0], job[1]):
                b = keys(leaves, leaf, 0)
                greatest = zero_like(b[0])
                for vector in range(len(edges) - 1):
                    square = zero_like(greatest)
                    for axis in range(edges[vector], edges[vector + 1]):
                        gap = b[axis] - a[axis]
                        square += gap * gap
                    greatest = max(greatest, square)
                out[row * len(leaves) + leaf] = min_lanes(greatest)

    return bound


@cache
def _loop() -> Loop:
    return Loop(_bounds_job(), KEYS)


def _single(keys: Floats) -> np.ndarray:
    """Clipping only lowers a bound, and keeps its square finite."""
    return np.ascontiguousarray(keys.clip(-1e15, 1e15), np.float32)


def as_leaves(keys: Floats) -> np.ndarray:
    """From (trajectories, width), with a whole number of leaves, to (leaves, width, LEAF)."""
    return _single(keys.reshape(-1, LEAF, keys.shape[1]).transpose(0, 2, 1))


def squared_bounds(leaves: np.ndarray, keys: Floats, edges: Ints, workers: Workers) -> Floats:
    """(queries, leaves). `edges` says where each vector of a key starts."""
    firsts = np.arange(0, len(leaves), SPAN)
    jobs = np.column_stack([firsts, np.minimum(firsts + SPAN, len(leaves))])
    bounds, data = np.empty((len(keys), len(leaves))), (leaves, _single(keys[..., None]), edges)
    workers.run([(_loop(), data)], jobs, np.full(len(jobs), 4 * SPAN * keys.size), bounds.ravel())
    return bounds


def squared_reach(keys: Floats, limits: Floats) -> Floats:
    """The bound above which a leaf surely has nothing within each query's limit."""
    reach = limits * (1 + ROUNDING) + ROUNDING * np.linalg.norm(keys, axis=1)
    return np.square(reach.clip(1e-15, 1e100))

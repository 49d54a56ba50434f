"""The Hausdorff loop: the point of either set that lies farthest from the other set.

Only a point beyond the farthest so far matters, so a vector of neighbouring points stops its search
once each has found something nearer than that. Visiting the other set in a scattered order makes
this happen early (Taha and Hanbury), and the usual cost falls far below |P| |Q|.
"""

import math
from functools import cache
from typing import Any

import numpy as np
from numba import types

from stck.arrays import Floats, Ints, offsets_of, ranges
from stck.engine.scheduling.tiles import Side, Tile, cut_into_spans
from stck.engine.scheduling.workers import Loop, Workers, is_cancelled
from stck.engine.simd.compiler import Function, borrowing, inline
from stck.engine.simd.fields import FIELDS, viewer
from stck.engine.simd.formula import Formula, pack
from stck.engine.simd.lane_math import loop_lanes
from stck.engine.simd.lanes import max_lanes, zero_like

# How many points are visited between two checks for an early stop.
STRIDE = 8
SPAN = 2**14
GOLDEN = (math.sqrt(5) - 1) / 2
SETS = types.Tuple([FIELDS, types.int64[::1]])


def _farthest_job(squared: Formula) -> Function:
    lanes, gap = loop_lanes(), inline(squared.function)
    point, points = viewer(squared.width, 1), viewer(squared.width, lanes)

    @borrowing
    def directed(fields: Floats, own: Any, other: Any, farthest: float, cursor: Ints) -> float:
        for place in range(own[0], own[1], lanes):
            b = points(fields, 0, place)
            nearest = zero_like(b[0]) + math.inf
            for first in range(other[0], other[1], STRIDE):
                for step in range(STRIDE):
                    nearest = min(nearest, gap(point(fields, 1, first + step), b)[1])
                if max_lanes(nearest) <= farthest:
                    break
            farthest = max(farthest, max_lanes(nearest))
            if is_cancelled(cursor):
                break
        return farthest

    @inline
    def measure(sets: Any, job: Ints, out: Floats, cursor: Ints) -> None:
        fields, offsets = sets
        row, first_column, stop_column, position = job
        for column in range(first_column, stop_column):
            p, q = (offsets[row], offsets[row + 1]), (offsets[column], offsets[column + 1])
            farthest = 0.0
            if row != column:
                farthest = directed(fields, q, p, directed(fields, p, q, 0.0, cursor), cursor)
            out[position + column - first_column] = math.sqrt(farthest)

    return measure


@cache
def _loop(squared: Formula) -> Loop:
    return Loop(_farthest_job(squared), SETS)


def _scattered(sizes: Ints) -> Ints:
    """For runs of these sizes, an order of each that starts at its end and spreads evenly."""
    steps = np.maximum(np.rint(sizes * GOLDEN).astype(np.int64), 1)
    while (repeats := np.gcd(steps, sizes) > 1).any():
        steps += repeats
    return (ranges(0, sizes) * np.repeat(steps, sizes) - 1) % np.repeat(sizes, sizes)


class Farthest:
    """The symmetric Hausdorff distance. The exponent of `squared` is the squared distance."""

    side = Side(256, 2**20)

    def __init__(self, squared: Formula, points: Floats, offsets: Ints) -> None:
        self.lengths, self._loop = np.diff(offsets), _loop(squared)
        lanes = loop_lanes()
        # Repeating a set's last point, up to a whole number of vectors, changes no distance.
        n_vectors = -(-self.lengths // lanes)
        sizes = n_vectors * lanes
        by_vector = (_scattered(n_vectors)[:, None] * lanes + np.arange(lanes)).reshape(-1)
        first, last = np.repeat(offsets[:-1], sizes), np.repeat(self.lengths - 1, sizes)
        orders = (first + np.minimum(order, last) for order in (by_vector, _scattered(sizes)))
        self._sets = pack([points.take(order, axis=1) for order in orders]), offsets_of(sizes)

    def diagonal(self, workers: Workers, count: int) -> Floats:
        return np.zeros(count)

    def fill(self, tile: Tile, workers: Workers) -> Floats:
        offsets, (rows, first, stop) = self._sets[1], tile.by_row()
        place, first_column, stop_column = cut_into_spans(offsets, first, stop, SPAN)
        row, position = rows[place], place * tile.shape[1] + first_column - tile.columns.start
        jobs = np.column_stack([row, first_column, stop_column, position])
        costs = (offsets[row + 1] - offsets[row]) * (offsets[stop_column] - offsets[first_column])
        block = np.zeros(tile.shape)
        workers.run([(self._loop, self._sets)], jobs, costs, block.reshape(-1))
        return block

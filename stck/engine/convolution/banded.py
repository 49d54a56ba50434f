"""The approximate convolution loop: only the snapshot pairs that lie closest in time."""

from typing import Any, NamedTuple

import numpy as np
from numba import types

from stck.arrays import Floats, Ints, Mask
from stck.engine.convolution.all_pairs import PACKED
from stck.engine.convolution.band_edge import EDGE_LANES, START, STOP, Cut, band, grid_band
from stck.engine.simd.compiler import Function, inline
from stck.engine.simd.fields import FIELDS, permuted, viewer
from stck.engine.simd.formula import Formula, product
from stck.engine.simd.lane_math import register_lanes
from stck.engine.simd.lanes import lane_numbers, max_lanes, sum_lanes, where, zero_like

# Time gaps are listed only while they number a few per snapshot, which keeps memory linear.
MAX_LISTED = 32


class Budget(NamedTuple):
    """A pair of trajectories may spend `passes / longest` of its snapshot pairs."""

    passes: int
    longest: int
    clock: Floats  # times in [0, 1], packed as one field
    slack: Floats  # per trajectory, how far rounding may have moved a time
    is_even: Mask  # per trajectory, whether its times are evenly spaced


# `PACKED` followed by `Budget`: a parallel loop cannot take nested tuples.
BANDED = types.Tuple(
    [*PACKED, types.int64, types.int64, FIELDS, types.float64[::1], types.boolean[::1]]
)


def banded_job(spatial: Formula, temporal: Formula) -> Function:
    lanes = register_lanes()
    similarity = product(spatial, temporal)
    places, times = viewer(spatial.width, lanes), viewer(temporal.width, lanes)
    numbers = viewer(None, lanes)

    @inline
    def sum_band(
        data: tuple[Any, ...],
        long: int,
        short: int,
        j: int,
        stop: int,
        windows: Floats,
        cut: Cut,
    ) -> Any:
        """Lanes hold neighbouring snapshots of the longer track, and step through their windows.

        Their partners in the shorter track then lie within one vector, so a load and a
        permutation fetch them, at a fraction of the cost of a gather.
        """
        fields, weights, time_fields, _, _, _, clock, _, _ = data
        full_gap, last_gap, share = cut
        total = zero_like(numbers(clock, 0, long)[0])
        while j < stop:
            base, size = windows[0, START, j], min(lanes, stop - j)
            while windows[0, START, j + size - 1] - base >= lanes:
                size -= 1
            window, is_used = numbers(windows, 0, j), lane_numbers(total) < size
            order = where(is_used, window[START] - base, 0.0)
            width = where(is_used, window[STOP] - window[START], 0.0)
            here = long + j
            for step in range(int(max_lanes(width))):
                there = short + int(base) + step
                gap = permuted(numbers(clock, 0, there), order)[0] - numbers(clock, 0, here)[0]
                t, s = permuted(times(time_fields, 0, there), order), times(time_fields, 0, here)
                value = zero_like(total)
                for group in range(len(fields)):
                    a = permuted(places(fields, group, there), order)
                    b = places(fields, group, here)
                    weight = permuted(numbers(weights, group, there), order)[0]
                    value += weight * numbers(weights, group, here)[0] * similarity(a, b, t, s)
                value *= where(full_gap < abs(gap), where(last_gap < abs(gap), 0.0, share), 1.0)
                total += where(step < width, value, 0.0)
            j += size
        return sum_lanes(total)

    @inline
    def add_sums(data: tuple[Any, ...], job: Ints, out: Floats, cursor: Ints) -> None:
        _, _, _, offsets, passes, longest, clock, slack, is_even = data
        row, piece_start, piece_stop, first_column, stop_column, position = job
        row_start, row_length = offsets[row], offsets[row + 1] - offsets[row]
        most = row_length
        for column in range(first_column, stop_column):
            most = max(most, offsets[column + 1] - offsets[column])
        windows = np.empty((1, 2, most + EDGE_LANES))
        gaps = np.empty((1, 1, min(2 * passes + 2, MAX_LISTED) * most + EDGE_LANES))
        grid_length, cut = 0, (0.0, 0.0, 0.0)
        for column in range(first_column, stop_column):
            short, n = row_start, row_length
            long, m = offsets[column], offsets[column + 1] - offsets[column]
            length = m
            if m < n:
                short, n, long, m = long, m, short, n
            budget = min(max(float(passes) * n * m / longest, m), n * m)
            if not (is_even[row] and is_even[column]):
                pair_slack = slack[row] + slack[column]
                cut = band(clock, (long, m, short, n), budget, pair_slack, windows, gaps)
                grid_length = 0
            elif length != grid_length:  # otherwise the last column's band still holds
                cut = grid_band(m, n, budget, windows)
                grid_length = length
            # A piece of the row stands for the same share of the longer track.
            j = m * (piece_start - row_start) // row_length
            stop = m * (piece_stop - row_start) // row_length
            total = sum_band(data, long, short, j, stop, windows, cut)
            out[position + column - first_column] += total * (n * m / budget)

    return add_sums

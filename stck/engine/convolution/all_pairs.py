"""The exact convolution loop: every snapshot of one trajectory against every snapshot of others.

The other trajectories are read as one stream of snapshots, a vector at a time, and only the sums
are cut at their borders. Short and ragged tracks thus fill the lanes as well as long ones, and an
entry does not depend on which trajectories lie beside it.
"""

from typing import Any

import numpy as np
from numba import njit, types

from stck.arrays import Floats, Ints
from stck.engine.convolution.cutoff import lanes_in_space, rows_in_time
from stck.engine.simd.compiler import OPTIONS, Function, inline
from stck.engine.simd.fields import fields_type, viewer
from stck.engine.simd.formula import Formula, product
from stck.engine.simd.lane_math import loop_lanes
from stck.engine.simd.lanes import zero_like


def boxed_type(real: type) -> Any:
    """Of one term's fields and weights, the time fields, the offsets and `cutoff.boxes_of` them."""
    numbers = fields_type(real)
    return types.Tuple([numbers, numbers, numbers, types.int64[::1], numbers])


# The same without boxes, which is how other loops read a term.
PACKED = boxed_type(np.float64).types[:-1]


@njit(fastmath={"reassoc"}, **OPTIONS)
def total_of(values: Floats, start: int, stop: int) -> float:
    total = 0.0
    for index in range(np.uint64(start), np.uint64(stop)):  # unsigned: no wrap-around test
        total += values[index]
    return total


def all_pairs_job(spatial: Formula, temporal: Formula, real: type, is_across: bool) -> Function:
    """With `is_across`, the rows' data is followed by the columns', which was packed apart."""
    sides = inline((lambda d: (d[:5], d[5:])) if is_across else (lambda d: (d, d)))
    lanes = loop_lanes(real)
    similarity = product(spatial, temporal)
    place, places = viewer(spatial.width, 1, real), viewer(spatial.width, lanes, real)
    time, times = viewer(temporal.width, 1, real), viewer(temporal.width, lanes, real)
    number, numbers = viewer(1, 1, real), viewer(1, lanes, real)
    near_rows, near_lanes = rows_in_time(temporal), lanes_in_space(spatial, real)

    @inline
    def add_sums(data: Any, job: Ints, out: Floats, cursor: Ints) -> None:
        (row_fields, row_weights, row_times, _, boxes), columns = sides(data)
        fields, weights, time_fields, offsets, _ = columns
        row, row_start, row_stop, first_column, stop_column, position = job
        start, stop = offsets[first_column], offsets[stop_column]
        sums = np.zeros((1, 1, stop - start + lanes), real)
        # With the groups inside, LLVM reloads the exponential's constants for every row.
        for group in range(len(fields)):
            for j in range(start, stop, lanes):
                s = times(time_fields, 0, j)
                first_row, stop_row = near_rows(row_times, row_start, row_stop, s)
                b = places(fields, group, j)
                weight, is_near = near_lanes(boxes, group, row, b, numbers(weights, group, j)[0])
                if not is_near:
                    continue
                in_group = zero_like(weight)
                for i in range(first_row, stop_row):
                    a, t = place(row_fields, group, i), time(row_times, 0, i)
                    in_group += number(row_weights, group, i)[0] * similarity(a, b, t, s)
                numbers(sums, 0, j - start)[0] += weight * in_group
        stream = sums[0, 0]
        for column in range(first_column, stop_column):
            first, last = offsets[column] - start, offsets[column + 1] - start
            out[position + column - first_column] += total_of(stream, first, last)

    return add_sums

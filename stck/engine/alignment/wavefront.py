"""The alignment loop for a few long trajectories: one pair at a time, along its anti-diagonals.

The cells of an anti-diagonal do not wait for each other, so they fill a vector where there are too
few pairs to. A strip of rows keeps three of them in the first-level cache.
"""

import math
from typing import Any

import numpy as np

from stck.arrays import Floats, Ints
from stck.engine.alignment.recurrence import Recurrence, band_of, next_cell
from stck.engine.alignment.sweep import ITSELF, Pairing, store
from stck.engine.scheduling.workers import is_cancelled
from stck.engine.simd.compiler import Function, borrowing, inline
from stck.engine.simd.fields import in_registers, viewer
from stck.engine.simd.formula import Formula
from stck.engine.simd.lane_math import loop_lanes
from stck.engine.simd.lanes import lane_numbers

STRIP = 384


def wavefront_job(local: Formula, recurrence: Recurrence, is_banded: bool) -> Function:
    lanes, origin, blank = loop_lanes(), recurrence.origin, recurrence.blank
    cell, finish = next_cell(local, recurrence, is_banded), inline(recurrence.finish)
    snapshots = viewer(local.width, lanes)
    one_cell, cells = viewer(len(blank), 1), viewer(len(blank), lanes)

    @inline
    def put(target: Any, values: Any) -> None:
        for part in range(len(target)):
            target[part] = values[part]

    @borrowing
    def sweep_strip(
        fields: Floats, backwards: Floats, strip: Any, band: Any, waves: Floats, edge: Floats
    ) -> None:
        """Row r of the strip is at place r + 1 of a wave, after the row above it.

        `edge` holds that row, with column j at place j + 1, and receives the strip's last.
        """
        (first, top, height), (low, high), m = strip, band, edge.shape[2] - 1
        start, stop = max(top + low, 0), min(top + height + high, m)
        older, old, new = 0, 1, 2
        for wave in range(3):
            for place in range(height + 1):
                put(one_cell(waves, wave, place), blank)
        put(one_cell(waves, older, 0), one_cell(edge, 0, start))
        put(one_cell(edge, 0, start), blank)
        for d in range(start, stop + height - 1):  # the row in the strip, plus the column
            put(one_cell(waves, old, 0), one_cell(edge, 0, min(d + 1, m)))
            begin = max(d - m + 1, -((top + high - d) >> 1), 0)
            end = min(d + 1, ((d - top - low) >> 1) + 1, height)
            for r in range(begin, end, lanes):
                a, b = snapshots(fields, 0, first + r), snapshots(backwards, 0, m - 1 - d + r)
                diagonal, above = cells(waves, older, r), cells(waves, old, r)
                left, offset = cells(waves, old, r + 1), d - top - 2 * (r + lane_numbers(a[0]))
                neighbours = in_registers(diagonal), in_registers(above), in_registers(left)
                put(cells(waves, new, r + 1), cell(a, b, offset, band, *neighbours))
            # The next waves read one cell past each end of this one.
            put(one_cell(waves, new, min(begin, height)), blank)
            put(one_cell(waves, new, end + 1), blank)
            if d >= height - 1:
                put(one_cell(edge, 0, d - height + 2), one_cell(waves, new, height))
                if end < height:
                    put(one_cell(edge, 0, d - height + 2), blank)
            older, old, new = old, new, older

    @borrowing
    def result(edge: Floats, n: int, m: int) -> Any:
        return finish(one_cell(edge, 0, m), n + m)

    @inline
    def align(pairing: Pairing, job: Ints, out: Floats, cursor: Ints) -> None:
        fields, offsets, tracks, slots, radius, stretch, mirror, is_repair = pairing
        is_itself, column = job[0] == ITSELF, job[1]
        row = column if is_itself else job[0]
        if is_repair and not math.isnan(out[slots[column] + (0 if is_itself else slots[row])]):
            return
        first, column_stop = offsets[tracks[row]], offsets[tracks[column] + 1]
        n, m = offsets[tracks[row] + 1] - first, column_stop - offsets[tracks[column]]
        low, high = band = band_of(n, m, radius, stretch)
        # Along an anti-diagonal the columns fall as the rows rise.
        backwards = np.empty((1, fields.shape[1], m + lanes))
        for field in range(fields.shape[1]):
            for j in range(m + lanes):
                backwards[0, field, j] = fields[0, field, column_stop - 1 - min(j, m - 1)]
        waves, edge = np.zeros((3, len(blank), STRIP + lanes + 8)), np.empty((1, len(blank), m + 1))
        put(one_cell(edge, 0, 0), origin)
        for j in range(m):
            put(one_cell(edge, 0, j + 1), blank)
        for top in range(0, n if low <= m - n <= high else 0, STRIP):
            sweep_strip(
                fields, backwards, (first + top, top, min(STRIP, n - top)), band, waves, edge
            )
            if is_cancelled(cursor):
                return
        value = result(edge, n, m)
        if is_itself:
            out[slots[column]] = value
        else:
            store(out, slots, row, column, mirror, value)

    return align

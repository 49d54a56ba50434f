"""The alignment loop: one trajectory against a bundle of others, with one pair in each lane.

A table's cells wait for each other, so one pair cannot fill a vector. A bundle holds trajectories
of similar lengths, interleaved, and keeps only the latest row of each table.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import types

from stck.arrays import Floats, Ints
from stck.engine.alignment.recurrence import Recurrence, band_of, next_cell
from stck.engine.scheduling.workers import is_cancelled
from stck.engine.simd.compiler import Function, borrowing, inline
from stck.engine.simd.fields import FIELDS, in_registers, viewer
from stck.engine.simd.formula import Formula
from stck.engine.simd.lane_math import loop_lanes
from stck.engine.simd.lanes import zero_like

ITSELF = -1  # as a job's first row: each trajectory of the bundle meets itself


class Pairing(NamedTuple):
    """A job names places in `tracks`. The value of places r and c goes to slots[r] + slots[c]."""

    fields: Floats
    offsets: Ints
    tracks: Ints  # the rows and then the columns, each from the longest to the shortest
    slots: Ints
    radius: int
    stretch: int
    mirror: int  # where the columns start if they repeat the rows, else 0
    is_repair: int = 0  # whether only the values that are NaN are wanted


PAIRING = types.NamedTuple([FIELDS, *[types.int64[::1]] * 3, *[types.int64] * 4], Pairing)


@inline
def aligned(width: int, size: int) -> tuple[Floats, Any]:
    """Room for fields, and the first place in it from which no load straddles two cache lines."""
    room = np.empty((1, width, 8 * ((size // 8 + 2) | 1)))
    return room, (-np.int64(room.ctypes.data) >> 3) & 7


@borrowing
def store(out: Floats, slots: Ints, row: int, column: int, mirror: int, value: float) -> None:
    """Under a mirror, a pair counts once: where its row ranks before its column."""
    if column - mirror > row:
        out[slots[row] + slots[column]] = value
        if mirror:
            out[slots[column - mirror] + slots[row + mirror]] = value


def sweep_job(local: Formula, recurrence: Recurrence, is_banded: bool) -> Function:
    lanes, origin, blank = loop_lanes(), recurrence.origin, recurrence.blank
    cell, finish = next_cell(local, recurrence, is_banded), inline(recurrence.finish)
    snapshots, numbers = viewer(local.width, lanes), viewer(1, lanes)
    one_cell, cells = viewer(len(blank), 1), viewer(len(blank), lanes)

    # A band that is the same in all lanes stays in integers, which spares the vector units.
    lane_lengths = inline(
        (lambda m: numbers(m, 0, 0)[0]) if recurrence.band_stretches else (lambda m: 0)
    )

    @borrowing
    def set_cells(table: Floats, place: int, values: Any) -> None:
        target = cells(table, 0, place)
        for part in range(len(target)):
            target[part] = zero_like(target[part]) + values[part]

    @borrowing
    def sweep_row(a: Any, i: int, start: int, stop: int, band: Any, buffers: Any) -> None:
        """The cell of column j is at place j + 1 of the table, after the border."""
        bundle, bundle_at, table, table_at = buffers
        diagonal = in_registers(cells(table, 0, table_at + start * lanes))
        set_cells(table, table_at + start * lanes, blank)
        left = in_registers(cells(table, 0, table_at + start * lanes))
        offset = start - i
        for place in range(start * lanes, stop * lanes, lanes):
            b, here = snapshots(bundle, 0, bundle_at + place), table_at + lanes + place
            above = in_registers(cells(table, 0, here))
            left = cell(a, b, offset, band, diagonal, above, left)
            set_cells(table, here, left)
            diagonal = above
            offset += 1

    @inline
    def interleave(fields: Floats, offsets: Ints, columns: Ints) -> tuple[Floats, Any, Floats]:
        """The bundle, its first place and each lane's length. Spare lanes repeat the last track."""
        longest, lengths = offsets[columns[0] + 1] - offsets[columns[0]], np.empty((1, 1, lanes))
        bundle, bundle_at = aligned(fields.shape[1], longest * lanes)
        for lane in range(lanes):
            column = columns[min(lane, len(columns) - 1)]
            first, m = offsets[column], offsets[column + 1] - offsets[column]
            lengths[0, 0, lane] = m
            for field in range(fields.shape[1]):
                for j in range(longest):
                    place = np.uint64(bundle_at + j * lanes + lane)
                    bundle[0, field, place] = fields[0, field, np.uint64(first + min(j, m - 1))]
        return bundle, bundle_at, lengths

    @inline
    def align(pairing: Pairing, job: Ints, out: Floats, cursor: Ints) -> None:
        fields, offsets, tracks, slots, radius, stretch, mirror, is_repair = pairing
        first_row, stop_row, first_column, stop_column = job
        bundle, bundle_at, lengths = interleave(fields, offsets, tracks[first_column:stop_column])
        longest, shortest = int(lengths[0, 0, 0]), int(lengths[0, 0, lanes - 1])
        table, table_at = aligned(len(blank), (longest + 1) * lanes)
        spread, spread_at = aligned(fields.shape[1], lanes)
        n_used, buffers = stop_column - first_column, (bundle, bundle_at, table, table_at)

        is_itself, wanted = first_row == ITSELF, np.empty(lanes, np.bool_)
        for row in range(first_row, stop_row):
            row_slot, n_wanted = 0 if is_itself else slots[row], 0
            for lane in range(n_used):
                slot = row_slot + slots[first_column + lane]
                wanted[lane] = not is_repair or math.isnan(out[slot])
                n_wanted += wanted[lane]
            if not n_wanted:
                continue
            first = offsets[tracks[row]]
            n = longest if is_itself else offsets[tracks[row] + 1] - first
            widening = 0 if is_itself else stretch
            low, _ = band_of(n, shortest, radius, widening)
            _, high = band_of(n, longest, radius, widening)
            band = band_of(n, lane_lengths(lengths), radius, widening)
            set_cells(table, table_at, origin)
            for j in range(1, longest + 1):
                set_cells(table, table_at + j * lanes, blank)
            unread = n_used
            for i in range(n if shortest - n <= high and longest - n >= low else 0):
                if is_itself:
                    a = snapshots(bundle, 0, bundle_at + i * lanes)
                else:
                    a = snapshots(spread, 0, spread_at)
                    for field in range(len(a)):
                        a[field] = zero_like(a[field]) + fields[0, field, np.uint64(first + i)]
                start, stop = max(i + low, 0), min(i + high + 1, longest)
                sweep_row(in_registers(a), i, start, stop, band, buffers)
                while is_itself and unread and lengths[0, 0, unread - 1] == i + 1:
                    unread -= 1
                    last = one_cell(table, 0, table_at + (i + 1) * lanes + unread)
                    if wanted[unread]:
                        out[slots[first_column + unread]] = finish(last, 2 * (i + 1))
                if is_cancelled(cursor):
                    return
            for lane in range(unread):
                # Left of the band, the table holds the blanks that began each row.
                m = int(lengths[0, 0, lane])
                last = one_cell(table, 0, table_at + m * lanes + lane)
                if wanted[lane]:
                    store(out, slots, row, first_column + lane, mirror, finish(last, n + m))

    return align

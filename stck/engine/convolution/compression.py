"""Replacing each trajectory's snapshots by a few weighted ones, with a certified error.

A trajectory is a sum of snapshot features. Greedy pivoted Cholesky projects that sum onto a few of
them, group by group, and the part left out is then measured afresh.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from numba import types

from stck.arrays import Floats, Ints, offsets_of
from stck.engine.convolution.all_pairs import PACKED
from stck.engine.scheduling.sources import PairLoop
from stck.engine.scheduling.tiles import Side, Tile
from stck.engine.scheduling.workers import Loop, Workers, is_cancelled
from stck.engine.simd.compiler import Function, inline, jit
from stck.engine.simd.fields import viewer
from stck.engine.simd.formula import Formula, Term, pack, product
from stck.engine.simd.lane_math import loop_lanes
from stck.engine.simd.lanes import lane_numbers, max_lanes, sum_lanes, where, zero_like

# Rounding stalls the method a little below this.
MIN_TOL = 1e-5
# The relative error of one similarity and of its place in a sum, with room to spare.
ROUNDING = 1e-13
# A snapshot with less of its own norm left than this adds only noise.
EXHAUSTED = 1e-11
# Shuns near twins of chosen snapshots, whose huge opposite weights would magnify rounding.
RIDGE = 1e-4
# Keeping a larger share saves too little. Beyond the other two limits, the search costs too much.
MAX_KEPT, KEPT_PER_ROOT, MAX_ENTRIES = 0.7, 8.0, 2**24
# After this many steps, and each doubling, a search that is too slow to end in time is given up.
FIRST_REVIEW = 16
OWN, OVERLAP, VARIANCE, INITIAL, SUMS, COLUMN = range(6)
DATA = types.Tuple([*PACKED, types.float64])


def _compression_job(spatial: Formula, temporal: Formula) -> Function:
    lanes, similarity = loop_lanes(), product(spatial, temporal)
    place, places = viewer(spatial.width, 1), viewer(spatial.width, lanes)
    time, times = viewer(temporal.width, 1), viewer(temporal.width, lanes)
    rows = viewer(None, lanes)

    def plain_sums(
        fields: Floats,
        clock: Floats,
        track: Any,
        chosen: Ints,
        weights: Floats,
        work: Floats,
        cursor: Ints,
    ) -> None:
        """COLUMN becomes each snapshot's kernel with the weighted sum of the chosen ones."""
        group, start, n = track
        for j in range(0, n, lanes):
            b, s = places(fields, group, start + j), times(clock, 0, start + j)
            total = zero_like(rows(work, 0, j)[OWN])
            for c in range(len(chosen)):
                i = start + chosen[c]
                total += weights[c] * similarity(place(fields, group, i), b, time(clock, 0, i), s)
            rows(work, 0, j)[COLUMN] = total * rows(work, 0, j)[OWN]
            if is_cancelled(cursor):
                return

    sums = jit(plain_sums)  # one copy for its three callers

    @inline
    def best_pivot(work: Floats, n: int) -> int:
        """The snapshot that would explain the most; -1 if none is left."""
        best, pivot = 0.0, -1.0
        for j in range(0, n, lanes):
            row = rows(work, 0, j)
            gains = row[OVERLAP] * row[OVERLAP] / (row[VARIANCE] + RIDGE * row[INITIAL])
            gains = where(EXHAUSTED * row[INITIAL] < row[VARIANCE], gains, 0.0)
            if max_lanes(gains) > best:
                best = max_lanes(gains)
                pivot = j + max_lanes(where(gains == best, lane_numbers(gains), 0.0))
        return int(pivot)

    @inline
    def compress(data: Any, job: Ints, out: Floats, cursor: Ints) -> None:
        fields, weights, clock, offsets, share = data
        group, start = job[0], offsets[job[1]]
        n = offsets[job[1] + 1] - start
        track, own = (group, start, n), weights[group, 0, start : start + n]
        result = out[group * offsets[-1] + start :][:n]
        result[:] = own
        most = min(int(min(MAX_KEPT * n, KEPT_PER_ROOT * math.sqrt(n))), MAX_ENTRIES // n)
        if most < 1:
            return
        size = (-(-(n + lanes) // 8) | 1) * 8
        work, factor = np.zeros((1, 6, size)), np.empty((1, most, size))
        work[0, OWN, :n] = own
        sums(fields, clock, track, np.arange(n), own, work, cursor)
        whole = bulk = 0.0
        for j in range(0, n, lanes):
            row = rows(work, 0, j)
            b = places(fields, group, start + j)
            s = times(clock, 0, start + j)
            row[VARIANCE] = row[OWN] * row[OWN] * similarity(b, b, s, s)
            row[INITIAL] = row[VARIANCE]
            row[SUMS] = row[OVERLAP] = row[COLUMN]
            whole += sum_lanes(row[COLUMN])
            bulk += sum_lanes(math.sqrt(abs(row[VARIANCE])))

        chosen, amounts = np.empty(most, np.int64), np.empty(most)
        # A little below the limit, which leaves room for the rounding.
        target, left, reviewed, count = 0.9 * share * share * whole, whole, whole, 0
        while left > target:
            pivot = best_pivot(work, n)
            if pivot < 0 or count == most or is_cancelled(cursor):
                return
            chosen[count], scale = pivot, 1 / math.sqrt(work[0, VARIANCE, pivot])
            amount = amounts[count] = work[0, OVERLAP, pivot] * scale
            sums(fields, clock, track, chosen[count : count + 1], own[pivot:], work, cursor)
            for j in range(0, n, lanes):
                row, earlier = rows(work, 0, j), rows(factor, 0, j)
                column = row[COLUMN]
                for k in range(count):
                    column -= factor[0, k, pivot] * earlier[k]
                earlier[count] = column = column * scale
                row[OVERLAP] = row[OVERLAP] - amount * column
                row[VARIANCE] = row[VARIANCE] - column * column
            left, count = left - amount * amount, count + 1
            if count & (count - 1) == 0:
                pace = math.log(reviewed / max(left, target)) / (count / 2)
                if count >= FIRST_REVIEW and math.log(left / target) > 2 * pace * (most - count):
                    return
                reviewed = left

        for k in range(count - 1, -1, -1):
            for later in range(k + 1, count):
                amounts[k] -= factor[0, k, chosen[later]] * amounts[later]
            amounts[k] /= factor[0, k, chosen[k]]
        kept = chosen[:count]
        signed = np.empty(count)
        for k in range(count):
            signed[k] = amounts[k] * own[kept[k]]
        sums(fields, clock, track, kept, signed, work, cursor)
        left = whole
        for k in range(count):
            left += amounts[k] * (work[0, COLUMN, kept[k]] - 2 * work[0, SUMS, kept[k]])
            bulk += abs(amounts[k]) * math.sqrt(work[0, INITIAL, kept[k]])
        if abs(left) + ROUNDING * bulk * bulk <= share * share * whole:
            result[:] = 0
            for k in range(count):
                result[kept[k]] = signed[k]

    return compress


@cache
def _loop(spatial: Formula, temporal: Formula) -> Loop:
    return Loop(_compression_job(spatial, temporal), DATA)


class Compressed:
    """A convolution whose normalised values are within `tol` of the exact ones.

    `diagonal` does the compressing, so it must come before `fill`.
    """

    def __init__(
        self,
        terms: Sequence[Term],
        temporal: Formula,
        time_fields: Floats,
        offsets: Ints,
        tol: float,
        convolution: Callable[..., PairLoop],
        side: Side,
    ) -> None:
        self.lengths, self.side = np.diff(offsets), Side(side.trajectories, 8 * side.snapshots)
        self._exact, self._convolution = (terms, temporal, time_fields, offsets), convolution
        # With this share of each norm left out, 2 share + share² is tol.
        self._share = math.sqrt(1 + tol) - 1
        self.parts: list[PairLoop] = []

    def diagonal(self, workers: Workers, count: int) -> Floats:
        if not self.parts:
            self.parts = self._compress(workers)
            del self._exact
        with workers.sharing(0):
            return sum((part.diagonal(workers, count) for part in self.parts), np.zeros(1))

    def fill(self, tile: Tile, workers: Workers) -> Floats:
        with workers.sharing(1 / len(self.parts)):
            total = self.parts[0].fill(tile, workers)
            for part in self.parts[1:]:
                total += part.fill(tile, workers)
        return total

    def _compress(self, workers: Workers) -> list[PairLoop]:
        terms, temporal, time_fields, offsets = self._exact
        n_tracks, parts = len(self.lengths), []
        for formula, fields, weights in terms:
            jobs = np.column_stack(np.divmod(np.arange(len(fields) * n_tracks), n_tracks))
            found = np.empty((len(fields), offsets[-1]))
            task = _loop(formula, temporal), (fields, weights, time_fields, offsets, self._share)
            with workers.sharing(1 / len(terms)):
                workers.run([task], jobs, 2 * self.lengths[jobs[:, 1]] ** 2, found.reshape(-1))
            # Signed weights cancel, which single precision cannot bear.
            precise = replace(formula, needs_double=True)
            for own, signed in zip(fields, found, strict=True):
                is_kept = signed != 0
                is_kept[offsets[:-1]] |= ~np.logical_or.reduceat(is_kept, offsets[:-1])
                kept = np.flatnonzero(is_kept)
                term = Term(precise, pack([own[:, kept]]), pack([signed[None, kept]]))
                clock, starts = pack([time_fields[0][:, kept]]), offsets_of(is_kept)[offsets]
                parts.append(self._convolution([term], temporal, clock, starts))
        return parts

"""The convolution of a growing trajectory with fixed ones, and with itself.

A new frame rescales every earlier time, but the spatial terms stand. They are kept as a table over
the two trajectories' times, which the temporal kernel weighs anew after each frame. A smooth one
is a polynomial, to 1e-12, so the table then shrinks to weights at its Chebyshev nodes.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
from numba import types
from numpy.polynomial.chebyshev import chebvander

from stck.arrays import Floats, Ints, run_offsets
from stck.engine.convolution.all_pairs import total_of
from stck.engine.scheduling.workers import WORTH_THREADS, Loop, Workers
from stck.engine.simd.compiler import Function, compiled, inline
from stck.engine.simd.fields import FIELDS, viewer
from stck.engine.simd.formula import PADDING, Formula, Term, pack
from stck.engine.simd.lane_math import decay, loop_lanes
from stck.engine.simd.lanes import lane_numbers, sum_lanes, where, zero_like
from stck.memory import require_memory

# The nodes span this many times the duration so far, so that they seldom have to move.
HEADROOM = 1.25
SPAN = 4096
VECTOR, OFFSETS = types.float64[::1], types.int64[::1]
Describe = Callable[[Floats], tuple[Formula, Floats]]


def _spatial_job(formula: Formula) -> Function:
    lanes, similarity = loop_lanes(), inline(formula.function)
    place, places = viewer(formula.width, 1), viewer(formula.width, lanes)
    numbers = viewer(1, lanes)

    @inline
    def add_terms(data: Any, job: Ints, out: Floats, cursor: Ints) -> None:
        own_fields, own_weights, row, fields, weights = data
        values = out.reshape(1, 1, len(out))
        for group in range(len(fields)):
            a, weight = place(own_fields, group, row), own_weights[group, 0, row]
            for j in range(job[0], job[1], lanes):
                factor, exponent = similarity(a, places(fields, group, j))
                term = numbers(weights, group, j)[0] * factor * decay(exponent)
                numbers(values, 0, j)[0] = numbers(values, 0, j)[0] + weight * term

    return add_terms


def _spread_job() -> Function:
    lanes = loop_lanes()
    numbers = viewer(None, lanes)

    @inline
    def spread(data: Any, job: Ints, out: Floats, cursor: Ints) -> None:
        """Add each track's values, spread over its nodes, to the rows in proportion to `shares`."""
        values, times, offsets, to_nodes, shares, table = data
        n_nodes = len(shares)
        moments, weights = np.empty((1, n_nodes, lanes)), np.empty((1, 1, n_nodes + lanes))
        for track in range(job[0], job[1]):
            moments[:] = 0
            sums, stop = numbers(moments, 0, 0), offsets[track + 1]
            for j in range(offsets[track], stop, lanes):
                doubled = 4.0 * numbers(times, 0, j)[0] - 2.0
                newer = where(lane_numbers(doubled) < stop - j, numbers(values, 0, j)[0], 0.0)
                older = newer * doubled * 0.5  # T(-1) equals T(1)
                for degree in range(n_nodes):
                    sums[degree] = sums[degree] + newer
                    older, newer = newer, doubled * newer - older
            for node in range(0, n_nodes, lanes):
                total = zero_like(sums[0])
                for degree in range(n_nodes):
                    total += sum_lanes(sums[degree]) * numbers(to_nodes, 0, node)[degree]
                numbers(weights, 0, node)[0] = total
            first = np.uint64(track * n_nodes)
            for row in range(np.uint64(n_nodes)):
                for node in range(np.uint64(n_nodes)):
                    table[0, row, first + node] += shares[row] * weights[0, 0, node]

    return spread


def _weighing_job(temporal: Formula) -> Function:
    lanes, similarity = loop_lanes(), inline(temporal.function)
    time, times = viewer(temporal.width, 1), viewer(temporal.width, lanes)
    cells = viewer(None, lanes)

    @inline
    def weigh(data: Any, job: Ints, out: Floats, cursor: Ints) -> None:
        table, n_rows, row_times, column_times, offsets = data
        start, stop = offsets[job[0]], offsets[job[1]]
        sums = np.empty((1, 1, stop - start + lanes))
        for j in range(start, stop, lanes):
            s, column = times(column_times, 0, j), cells(table, 0, j)
            total = zero_like(column[0])
            for i in range(n_rows):
                factor, exponent = similarity(time(row_times, 0, i), s)
                total += column[i] * factor * decay(exponent)
            cells(sums, 0, j - start)[0] = total
        for track in range(job[0], job[1]):
            out[track] = total_of(sums[0, 0], offsets[track] - start, offsets[track + 1] - start)

    return weigh


@cache
def _spatial_loop(formula: Formula) -> Loop:
    data = types.Tuple([FIELDS, FIELDS, types.int64, FIELDS, FIELDS])
    return Loop(_spatial_job(formula), data)


@cache
def _spread_loop() -> Loop:
    return Loop(_spread_job(), types.Tuple([FIELDS, FIELDS, OFFSETS, FIELDS, VECTOR, FIELDS]))


@cache
def _weighing_loop(temporal: Formula) -> Loop:
    data = types.Tuple([FIELDS, types.int64, FIELDS, FIELDS, OFFSETS])
    return Loop(_weighing_job(temporal), data)


def spatial_values(
    own: Sequence[Term], row: int, terms: Sequence[Term], count: int, workers: Workers
) -> Floats:
    """Snapshot `row` of `own` against the first `count` of `terms`, whose formulas are alike."""
    tasks = [
        (_spatial_loop(formula), (mine.fields, mine.weights, row, fields, weights))
        for mine, (formula, fields, weights) in zip(own, terms, strict=True)
    ]
    jobs = np.array([(start, min(start + SPAN, count)) for start in range(0, count, SPAN)])
    values = np.zeros(count + PADDING)
    # Each snapshot comes from memory for one use, which costs several evaluations.
    workers.run(tasks, jobs, np.full(len(jobs), 8 * min(SPAN, count)), values)
    return values[:count]


def _by_tracks(offsets: Ints, cost: int) -> tuple[Ints, Ints]:
    if (work := cost * offsets[-1]) < WORTH_THREADS:
        return np.array([[0, len(offsets) - 1]]), np.array([work])
    edges = run_offsets(offsets[:-1] // SPAN)
    return np.column_stack([edges[:-1], edges[1:]]), cost * np.diff(offsets[edges])


@compiled
def _mix_rows(shares: Floats, rows: Floats) -> Floats:
    """`shares.T @ rows`, without BLAS, whose idle threads would spin against ours for a while."""
    mixed = np.zeros(rows.shape)
    for new in range(len(rows)):
        for old in range(len(rows)):
            for column in range(rows.shape[1]):
                mixed[new, column] += shares[old, new] * rows[old, column]
    return mixed


class KeptTerms:
    """Every spatial term, for a temporal kernel of any shape."""

    def __init__(self, times: Floats, offsets: Ints, describe: Describe, workers: Workers) -> None:
        self._offsets, self._describe, self._workers = offsets, describe, workers
        self._columns = pack([describe(times)[1]])
        self._others, self._own = np.zeros((1, 0, len(times) + PADDING)), np.zeros((1, 0, 0))

    def add(self, elapsed: Floats, to_others: Floats, to_itself: Floats) -> None:
        row = len(elapsed) - 1
        if row == (size := self._others.shape[1]):
            extra = max(size // 2, 16)
            n_bytes = 8 * (size + extra) * (self._others.shape[2] + size + extra)
            what = f"A stream of {size + extra:,} frames under this temporal kernel"
            require_memory(n_bytes, what, "use a wide Gaussian, or fewer references")
            self._others = np.pad(self._others, [(0, 0), (0, extra), (0, 0)])
            self._own = np.pad(self._own, [(0, 0), (0, extra), (0, extra + PADDING * (size == 0))])
        self._others[0, row, : len(to_others)], self._own[0, row, : row + 1] = to_others, to_itself

    def sums(self, elapsed: Floats) -> tuple[Floats, float]:
        times = elapsed / elapsed[-1] if elapsed[-1] else np.full(1, 0.5)
        return self._sums(times)

    def _sums(self, times: Floats) -> tuple[Floats, float]:
        """Each reference's and its own sum of the table times the temporal kernel."""
        formula, fields = self._describe(times)
        loop, rows, sums = _weighing_loop(formula), pack([fields]), np.empty(len(self._offsets))
        for table, columns, offsets, out in (
            (self._others, self._columns, self._offsets, sums[:-1]),
            (self._own, rows, np.array([0, len(times)]), sums[-1:]),
        ):
            task = loop, (table, len(times), rows, columns, offsets)
            self._workers.run([task], *_by_tracks(offsets, len(times)), out)
        return sums[:-1], sums[-1]


class NodeWeights(KeptTerms):
    """The table at Chebyshev nodes, whose size does not grow with the frames."""

    def __init__(
        self, times: Floats, offsets: Ints, describe: Describe, workers: Workers, n_nodes: int
    ) -> None:
        self._nodes = (1 - np.cos(np.linspace(0, np.pi, n_nodes))) / 2
        n_tracks = len(offsets) - 1
        super().__init__(
            np.tile(self._nodes, n_tracks), n_nodes * np.arange(n_tracks + 1), describe, workers
        )
        self._to_nodes = pack([np.linalg.inv(chebvander(2 * self._nodes - 1, n_nodes - 1))])
        self._references = pack([times[None]]), offsets, _by_tracks(offsets, n_nodes // 4)
        self._horizon = 0.0
        self._others = np.zeros((1, n_nodes, n_tracks * n_nodes + PADDING))
        self._own = np.zeros((1, n_nodes, n_nodes + PADDING))

    def _shares(self, times: Floats) -> Floats:
        """(times, nodes): weights at the nodes that give any polynomial's value at each time."""
        angles = np.arccos(2 * times - 1)[:, None] * np.arange(len(self._nodes))
        return np.asarray(np.cos(angles) @ self._to_nodes[0, :, : len(self._nodes)])

    def add(self, elapsed: Floats, to_others: Floats, to_itself: Floats) -> None:
        if elapsed[-1] > self._horizon:
            before, self._horizon = self._horizon, HEADROOM * elapsed[-1]
            moved, n_nodes = self._shares(self._nodes * (before / self._horizon)), len(self._nodes)
            self._others[0] = _mix_rows(moved, self._others[0])
            own = _mix_rows(moved, self._own[0, :, :n_nodes].T.copy())
            self._own[0, :, :n_nodes] = _mix_rows(moved, own.T.copy())
        times = elapsed / (self._horizon or 1)
        shares = self._shares(times[-1:])[0]
        whole = np.array([0, len(times)])
        for values, (clock, offsets, jobs), table in (
            (to_others, self._references, self._others),
            (to_itself, (pack([times[None]]), whole, _by_tracks(whole, 1)), self._own),
        ):
            data = pack([values[None]]), clock, offsets, self._to_nodes, shares, table
            self._workers.run([(_spread_loop(), data)], *jobs, shares)

    def sums(self, elapsed: Floats) -> tuple[Floats, float]:
        times = (
            self._nodes * (self._horizon / elapsed[-1]) if elapsed[-1] else 0 * self._nodes + 0.5
        )
        return self._sums(times)

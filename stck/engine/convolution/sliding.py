"""The convolution of a query with every window of a long, evenly timed recording.

Each spatial term is computed once, however many windows hold it: those of the query's snapshots
with the recording's, and those of the recording with itself at each lag. The temporal kernel then
slides along them.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numba import types

from stck.arrays import Floats, Ints, offsets_of
from stck.engine.convolution.online import Describe
from stck.engine.scheduling.workers import Loop, Workers
from stck.engine.simd.compiler import Function, inline
from stck.engine.simd.fields import FIELDS, viewer
from stck.engine.simd.formula import PADDING, Formula, Term, pack
from stck.engine.simd.lane_math import decay, loop_lanes
from stck.engine.simd.lanes import zero_like

# Snapshots in a job. Their terms stay in the processor's cache.
SPAN = 4 * PADDING


def _terms_job(formula: Formula) -> Function:
    lanes, similarity = loop_lanes(), inline(formula.function)
    place, places = viewer(formula.width, 1), viewer(formula.width, lanes)
    numbers, cells = viewer(1, lanes), viewer(None, lanes)

    @inline
    def add_terms(data: Any, job: Ints, out: Floats, cursor: Ints) -> None:
        fields, weights, n_query, stop, table = data
        for group in range(len(fields)):
            for j in range(n_query + job[0], min(n_query + job[0] + SPAN, stop), lanes):
                b, weight = places(fields, group, j), numbers(weights, group, j)[0]
                column = cells(table, 0, j - n_query)
                for i in range(n_query):
                    factor, exponent = similarity(place(fields, group, i), b)
                    term = weights[group, 0, i] * weight * factor * decay(exponent)
                    column[i] = column[i] + term
                for lag in range(min(len(column) - n_query, stop - j)):
                    factor, exponent = similarity(places(fields, group, j + lag), b)
                    term = numbers(weights, group, j + lag)[0] * weight * factor * decay(exponent)
                    column[n_query + lag] = column[n_query + lag] + term

    return add_terms


def _sliding_job() -> Function:
    numbers, cells = viewer(1, PADDING), viewer(None, PADDING)

    @inline
    def slide(data: Any, job: Ints, out: Floats, cursor: Ints) -> None:
        """Each sum's entries say which term, from which snapshot of the window, weighs how much."""
        table, offsets, rows, shifts, weights, sums = data
        for j in range(job[0], job[0] + SPAN, PADDING):
            for number in range(len(sums)):
                total = zero_like(numbers(sums, number, j)[0])
                for entry in range(np.uint64(offsets[number]), np.uint64(offsets[number + 1])):
                    total += weights[entry] * cells(table, 0, j + shifts[entry])[rows[entry]]
                numbers(sums, number, j)[0] = total

    return slide


@cache
def _terms_loop(formula: Formula) -> Loop:
    return Loop(_terms_job(formula), types.Tuple([FIELDS, FIELDS, *[types.int64] * 2, FIELDS]))


@cache
def _sliding_loop() -> Loop:
    data = types.Tuple([FIELDS, *[types.int64[::1]] * 3, types.float64[::1], FIELDS])
    return Loop(_sliding_job(), data)


def _run(tasks: list[tuple[Loop, Any]], count: int, cost: int, workers: Workers) -> None:
    jobs = np.arange(0, count, SPAN).reshape(-1, 1)
    workers.run(tasks, jobs, np.full(len(jobs), SPAN * cost), np.empty(0))


def _table(terms: Sequence[Term], n_query: int, count: int, lags: int, workers: Workers) -> Floats:
    """Column j holds snapshot j's terms with each of the query's, and with its next `lags`."""
    # An odd number of cache lines per row keeps the rows in different cache sets.
    table = np.zeros((1, n_query + lags, 8 * ((count + lags + SPAN) // 8 + 1 | 1)))
    tasks = [
        (_terms_loop(formula), (fields, weights, n_query, n_query + count, table))
        for formula, fields, weights in terms
    ]
    _run(tasks, count, n_query + lags, workers)
    return table


def window_sums(
    terms: Sequence[Term],
    describe: Describe,
    queries: tuple[int, int],
    count: int,
    widths: Ints,
    workers: Workers,
) -> Floats:
    """Entry (w, q, j) is the sum of query q with the window of widths[w] from snapshot j.

    After the last query comes the window's sum with itself. The terms hold the snapshots of the
    `queries`, which is their number and their one length, and then `count` of the recording. A
    window that runs past the last has no meaning.
    """
    (n_queries, n), filters = queries, []
    for width in widths.tolist():
        formula, times = describe(np.append(np.linspace(0, 1, n), np.linspace(0, 1, width)))
        in_time = Term(formula, pack([times]), pack([np.ones((1, n + width))]))
        crossed, own = np.split(_table([in_time], n, width, width, workers)[0, :, :width], [n])
        # A lag stands for both orders of its pair, which must end inside the window.
        lags = np.arange(width)[:, None]
        own *= (lags + lags.T < width) * np.where(lags, 2, 1)
        for number, weights in enumerate([crossed] * n_queries + [own]):
            rows, shifts = np.nonzero(weights)
            filters.append((number * n + rows, shifts, weights[rows, shifts]))
    offsets = offsets_of([len(rows) for rows, _, _ in filters])
    table = _table(terms, n_queries * n, count, int(widths.max()), workers)
    sums = np.empty((len(filters), 1, count + SPAN))
    data = table, offsets, *map(np.concatenate, zip(*filters, strict=True)), sums
    _run([(_sliding_loop(), data)], count, offsets[-1] // 8 + 1, workers)
    return sums.reshape(len(widths), n_queries + 1, -1)[:, :, :count]

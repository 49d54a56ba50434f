"""Time warping between a query and the windows of a long recording.

Each lane walks along the recording from a place of its own, and keeps only the latest column of its
table. The last cell of that column is the cost of the window that ends there.
"""

import math
from functools import cache
from typing import Any

import numpy as np
from numba import types

from stck.arrays import Floats, Ints
from stck.engine.alignment.recurrence import BEST_PATH, next_cell
from stck.engine.alignment.sweep import aligned
from stck.engine.scheduling.workers import Loop, Workers, is_cancelled
from stck.engine.simd.compiler import Function, borrowing, inline
from stck.engine.simd.fields import FIELDS, in_registers, viewer
from stck.engine.simd.formula import Formula, pack
from stck.engine.simd.lane_math import loop_lanes
from stck.engine.simd.lanes import zero_like

# A lane bounds a run of blocks, and must walk one window past it. A run is this many windows.
RUN = 8
POINTS = types.Array(types.float64, 2, "C", readonly=True)


def _walking_job(local: Formula) -> Function:
    lanes, cell = loop_lanes(), next_cell(local, BEST_PATH, False)
    snapshot, snapshots = viewer(local.width, 1), viewer(local.width, lanes)
    cells = viewer(1, lanes)

    @borrowing
    def next_column(query: Floats, m: int, corner: float, buffers: Any, position: int) -> None:
        column, column_at, table, table_at, costs = buffers
        b = in_registers(snapshots(column, 0, column_at))
        diagonal, newest = (zero_like(b[0]) + corner,), (zero_like(b[0]) + np.inf,)
        for i in range(m):
            here = cells(table, 0, table_at + i * lanes)
            older = in_registers(here)
            newest = cell(snapshot(query, 0, i), b, 0, (0, 0), diagonal, older, newest)
            here[0], diagonal = newest[0], older
        least = cells(costs, 0, position)
        least[0] = min(least[0], newest[0])

    @inline
    def walk(data: Any, job: Ints, out: Floats, cursor: Ints) -> None:
        """A job is each lane's first snapshot, and then where its costs go."""
        query, m, points, n_steps, direction, shared, border = data
        table, table_at = aligned(1, m * lanes)
        column, column_at = aligned(points.shape[1], lanes)
        table[:] = np.inf
        buffers = column, column_at, table, table_at, out.reshape(1, 1, len(out))
        for step in range(n_steps):
            for lane in range(lanes):
                j = np.uint64(min(job[lane] + direction * step, len(points) - 1))
                for field in range(points.shape[1]):
                    column[0, field, np.uint64(column_at + lane)] = points[j, field]
            next_column(
                query, m, border if step else 0.0, buffers, job[lanes] + step // shared * lanes
            )
            if is_cancelled(cursor):
                return

    return walk


@cache
def _loop(local: Formula) -> Loop:
    data = types.Tuple([FIELDS, types.int64, POINTS, *[types.int64] * 3, types.float64])
    return Loop(_walking_job(local), data)


class Subsequences:
    """The least sums of the local formula's exponents. Both arrays are (snapshots, fields).

    The recording is taken in blocks of `block` snapshots. Windows have up to `longest`.
    """

    def __init__(
        self, local: Formula, query: Floats, recording: Floats, longest: int, workers: Workers
    ) -> None:
        self._loop, self._query, self._workers = _loop(local), query, workers
        self._points = np.ascontiguousarray(recording).view()
        self._points.flags.writeable = False
        self.block = loop_lanes()
        n_blocks, self._ahead = (-(-size // self.block) for size in (len(recording), longest))
        self._run = min(RUN * self._ahead, -(-n_blocks // self.block))
        self.runs = np.arange(0, n_blocks, self._run)  # the first block of each

    def costs(self, blocks: Ints, longest: int) -> Floats:
        """Entry (b, k, i) is for the window of k + 1 snapshots from snapshot i of blocks[b]."""
        firsts = blocks[:, None] * self.block + np.arange(self.block)
        return self._walk(self._query, firsts, longest, is_free=False)

    def bounds(self, runs: Ints, share: float = 1) -> tuple[Ints, Floats]:
        """Each run's blocks, and no more than the cost of any window that starts in each.

        A `share` of the query below 1 gives lower bounds in less time.
        """
        query, n_costs = self._query[: math.ceil(share * len(self._query))], self._ahead + self._run
        n_jobs = -(-len(runs) // self.block)
        lasts = np.resize((runs + n_costs) * self.block - 1, (n_jobs, self.block))
        least = self._walk(query[::-1], lasts, n_costs, is_free=True)[:, self._ahead :]
        least = least.transpose(0, 2, 1).reshape(-1, self._run)[: len(runs)]
        return runs[:, None] + np.arange(self._run), least[:, ::-1]

    def _walk(self, query: Floats, firsts: Ints, n_costs: int, is_free: bool) -> Floats:
        """A free walk goes backwards, may begin at any step, and keeps each block's least cost."""
        direction, border, shared = (-1, 0.0, self.block) if is_free else (1, np.inf, 1)
        way = n_costs * shared, direction, shared, border
        costs = np.full((len(firsts), n_costs, self.block), np.inf)
        jobs = np.column_stack([firsts, n_costs * self.block * np.arange(len(firsts))])
        work = np.full(len(jobs), n_costs * shared * self.block * len(query))
        task = self._loop, (pack([query.T]), len(query), self._points, *way)
        self._workers.run([task], jobs, work, costs.reshape(-1))
        return costs

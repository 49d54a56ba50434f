"""The best windows under dynamic time warping, exactly.

Warping with a free end bounds the cost of the windows that start at a snapshot. Whatever has the
lowest bound is looked at more closely: a run of blocks by the query's beginning, then each of its
blocks by the whole query, and then a block's own windows.
"""

import numpy as np

from stck.arrays import Floats, Ints
from stck.engine.alignment import Subsequences
from stck.learners.search.windows import Candidates

# The share of the query that gives the first bounds.
BEGINNING = 1 / 8
# The blocks whose windows are computed together, at first and at most.
FIRST_BATCH, MAX_BATCH = 4, 64


def _best_in(blocks: Ints, scan: Subsequences, candidates: Candidates) -> tuple[Floats, Ints]:
    """Each block's least cost and its window. The cost is infinite if it has no candidate."""
    starts = blocks[:, None] * scan.block + np.arange(scan.block)
    earliest, latest = (
        ends - starts for ends in candidates.ends(np.minimum(starts, len(candidates.clock) - 1))
    )
    least, windows = np.full(len(blocks), np.inf), np.full((len(blocks), 2), -1)
    if (has_any := (earliest <= latest).any(axis=1)).any():
        spans = np.arange(latest.max() + 1)[:, None]
        costs = scan.costs(blocks[has_any], len(spans))
        costs[(spans < earliest[has_any, None]) | (latest[has_any, None] < spans)] = np.inf
        costs = costs.reshape(len(costs), -1)
        span, lane = np.divmod(costs.argmin(axis=1), scan.block)
        first = starts[has_any, 0] + lane
        least[has_any], windows[has_any] = costs.min(axis=1), np.column_stack([first, first + span])
    return least, windows


def best_warpings(scan: Subsequences, candidates: Candidates, count: int) -> Ints:
    """The best candidate, then the best that overlaps no earlier one, and so on."""
    rough = scan.bounds(scan.runs, BEGINNING)[1].min(axis=1)
    runs, rough = scan.runs[np.argsort(rough)], np.append(np.sort(rough), np.inf)
    blocks, costs, windows = np.empty(0, np.int64), np.empty(0), np.empty((0, 2), np.int64)
    hits: list[Ints] = []
    n_runs, batch = 0, FIRST_BATCH
    while len(hits) < count and min(least := costs.min(initial=np.inf), rough[n_runs]) < np.inf:
        if rough[n_runs] < least:
            more, bounds = scan.bounds(runs[n_runs : 2 * (n_runs + scan.block)])
            blocks, costs = np.append(blocks, more), np.append(costs, bounds)
            windows = np.vstack([windows, np.full((more.size, 2), -1)])
            n_runs += len(more)
        elif windows[best := costs.argmin(), 0] < 0:
            rows = np.flatnonzero((windows[:, 0] < 0) & (costs < np.inf))
            rows = rows[np.argpartition(costs[rows], min(batch, len(rows)) - 1)[:batch]]
            costs[rows], windows[rows] = _best_in(blocks[rows], scan, candidates)
            batch = min(2 * batch, MAX_BATCH)
        else:
            hits.append(hit := windows[best].copy())
            candidates, batch = candidates.without(*hit), FIRST_BATCH
            # A block whose best window is gone keeps that cost as its bound.
            windows[(windows[:, 0] <= hit[1]) & (hit[0] <= windows[:, 1])] = -1
    return np.array(hits, np.int64).reshape(-1, 2)

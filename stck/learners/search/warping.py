"""The best windows under dynamic time warping, exactly.

One pass with free ends bounds the windows that start in each block of snapshots. A block's own
windows are only computed once its bound is the lowest left.
"""

import numpy as np

from stck.arrays import Floats, Ints
from stck.engine.alignment import Subsequences
from stck.learners.search.windows import Candidates

# Blocks that are computed together: at first, and by the number of their windows at most.
FIRST_BATCH, MAX_WINDOWS = 4, 2**20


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
    longest = candidates.max_snapshots()
    bounds = scan.bounds(longest)
    blocks = np.argsort(bounds)
    costs, windows = bounds[blocks], np.full((len(blocks), 2), -1)
    hits: list[Ints] = []
    # Past `reach` the costs are still bounds in order, so the lowest are never far beyond it.
    reach, batch = 0, FIRST_BATCH
    while len(hits) < count and costs[best := costs[: reach + 1].argmin()] < np.inf:
        if windows[best, 0] < 0:
            rows = np.flatnonzero(windows[: reach + batch, 0] < 0)
            rows = rows[np.argsort(costs[rows], kind="stable")[:batch]]
            costs[rows], windows[rows] = _best_in(blocks[rows], scan, candidates)
            reach = max(reach, rows.max() + 1)
            batch = min(2 * batch, MAX_WINDOWS // (scan.block * longest) + 1)
        else:
            hits.append(hit := windows[best].copy())
            candidates, batch = candidates.without(*hit), FIRST_BATCH
            # A block whose best window is gone keeps that cost as its bound.
            known = windows[:reach]
            known[(known[:, 0] <= hit[1]) & (hit[0] <= known[:, 1])] = -1
    return np.array(hits, np.int64).reshape(-1, 2)

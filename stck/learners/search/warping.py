"""The best windows under dynamic time warping, exactly.

One pass with free ends bounds the windows that start in each block of snapshots. A block's own
windows are only computed once its bound is the lowest left.
"""

import numpy as np

from stck.arrays import Floats, Ints
from stck.engine.alignment import Subsequences
from stck.learners.search.windows import Candidates

# Blocks that are computed together: at first, and by the number of their windows at most.
FIRST_BATCH, MAX_WINDOWS = 8, 2**20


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
    clock, block = candidates.clock, scan.block
    firsts = np.arange(0, len(clock), block)
    lasts = np.minimum(firsts + block, len(clock)) - 1
    stops = np.searchsorted(clock, clock[lasts] + candidates.longest, "right")
    longest = int((stops - firsts).max())
    costs, windows = scan.bounds(longest), np.full((len(firsts), 2), -1)
    hits: list[Ints] = []
    batch = FIRST_BATCH
    while len(hits) < count and costs[best := costs.argmin()] < np.inf:
        if windows[best, 0] < 0:
            bounds = np.where(windows[:, 0] < 0, costs, np.inf)
            blocks = np.argpartition(bounds, min(batch, len(bounds)) - 1)[:batch]
            blocks = blocks[bounds[blocks] < np.inf]
            costs[blocks], windows[blocks] = _best_in(blocks, scan, candidates)
            batch = min(2 * batch, MAX_WINDOWS // (block * longest) + 1)
        else:
            first, last = windows[best]
            hits.append(windows[best].copy())
            candidates, batch = candidates.without(first, last), FIRST_BATCH
            # A block whose best window is gone keeps that cost as its bound.
            windows[(windows[:, 0] <= last) & (first <= windows[:, 1])] = -1
    return np.array(hits, np.int64).reshape(-1, 2)

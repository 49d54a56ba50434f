"""Which snapshot pairs a budget buys, when it is spent in order of rising time gap.

They form a band: snapshot j of the first trajectory meets the snapshots from windows[0, START, j]
up to windows[0, STOP, j] of the second. Counting the pairs within a given gap takes linear time,
so the edge is found by a search over that count, and nothing is sorted.
"""

import math

import numpy as np
from numba import njit

from stck.arrays import Floats
from stck.engine.simd.compiler import OPTIONS, inline
from stck.engine.simd.fields import viewer
from stck.engine.simd.lanes import lane_numbers, max_lanes, min_lanes, sum_lanes, where, zero_like

START, STOP = 0, 1
EDGE_LANES = 8
FAR = 2.0  # beyond any gap between two times in [0, 1]
_number, _numbers = viewer(None, 1), viewer(None, EDGE_LANES)

# Gaps up to the first number count fully, and those up to the second by the third, their share.
Cut = tuple[float, float, float]


@inline
def _guess_gap(budget: float, m: int, n: int) -> float:
    """The gap within which `budget` of m * n evenly spread pairs lie."""
    return 1 - math.sqrt(1 - budget / (m * n))


@inline
def _grid_windows(m: int, n: int, max_gap: int, windows: Floats) -> float:
    """Set the windows where |j (n - 1) - i (m - 1)| <= max_gap, and count their pairs."""
    step = 1 / (m - 1)
    margin = max_gap + 0.5  # half-way between integers, so rounding cannot move an edge
    count = zero_like(_numbers(windows, 0, 0)[START])
    j = lane_numbers(count)
    for first in range(0, m, EDGE_LANES):
        start = max(math.floor((j * (n - 1) - margin) * step) + 1, 0.0)
        stop = min(math.floor((j * (n - 1) + margin) * step) + 1, n)
        window = _numbers(windows, 0, first)
        window[START], window[STOP] = start, stop
        count += where(j < m, stop - start, 0.0)
        j += EDGE_LANES
    return float(sum_lanes(count))


@inline
def grid_band(m: int, n: int, budget: float, windows: Floats) -> Cut:
    """`band` for evenly spaced times, where all gaps are whole multiples of one unit."""
    unit, whole = math.gcd(m - 1, n - 1), (m - 1) * (n - 1)
    low, below, high = -1, 0.0, whole // unit
    probe, stride = int(_guess_gap(budget, m, n) * high), 1
    while high - low > 1:
        if not low < probe < high:
            probe = (low + high) // 2
        count = _grid_windows(m, n, probe * unit, windows)
        if count >= budget:
            high, probe = probe, probe - stride
        else:
            low, below, probe = probe, count, probe + stride
        stride = min(2 * stride, whole)
    tied = _grid_windows(m, n, high * unit, windows) - below
    return (high * unit - 0.5) / whole, FAR, (budget - below) / tied


@inline
def _edge(
    clock: Floats, first: int, m: int, second: int, n: int, limit: float, windows: Floats, side: int
) -> tuple[float, float, float]:
    """For each time t of the first track, store how many times s of the second have t - s > limit.

    Return the total, and the values of t - s that lie nearest to the limit from above and below.
    """
    total = zero_like(_numbers(clock, 0, first)[0])
    above, below = total + FAR, total - FAR
    passed = 0
    for j in range(0, m, EDGE_LANES):
        latest = clock[0, 0, first + min(j + EDGE_LANES, m) - 1]
        is_used = lane_numbers(total) < m - j
        t = where(is_used, _numbers(clock, 0, first + j)[0], latest)
        # Earlier lanes have passed everything before `passed`; look again at the last of those.
        passed = max(passed - 1, 0)
        edge = zero_like(total) + passed
        while passed < n:
            s = clock[0, 0, np.uint64(second + passed)]
            gap = t - s
            is_past = limit < gap
            edge = where(is_past, edge + 1, edge)
            above = where(is_past, min(above, gap), above)
            below = where(is_past, below, max(below, gap))
            if latest - s <= limit:
                break
            passed += 1
        _numbers(windows, 0, j)[side] = edge
        total += where(is_used, edge, 0.0)
    return sum_lanes(total), min_lanes(above), max_lanes(below)


@inline
def _list_gaps(
    clock: Floats, first: int, m: int, second: int, windows: Floats, gaps: Floats
) -> None:
    """Write the gaps in the windows end to end, followed by a vector of FAR."""
    size = 0
    for j in range(m):
        t = _number(clock, 0, first + j)[0]
        window = _number(windows, 0, j)
        i, stop = int(window[START]), int(window[STOP])
        while True:
            # A whole vector is written; the next window overwrites the lanes that were too many.
            _numbers(gaps, 0, size)[0] = abs(t - _numbers(clock, 0, second + i)[0])
            size += min(stop - i, EDGE_LANES)
            i += EDGE_LANES
            if i >= stop:
                break
    _numbers(gaps, 0, size)[0] = zero_like(_numbers(gaps, 0, 0)[0]) + FAR


@njit(**OPTIONS)
def _count(
    clock: Floats,
    tracks: tuple[int, int, int, int],
    max_gap: float,
    windows: Floats,
    gaps: Floats,
    n_listed: int,
) -> tuple[float, float, float]:
    """The number of gaps up to `max_gap`, the widest of them, and the narrowest of the others.

    Listed gaps are quick to count. Without a list, this moves the windows to `max_gap`.
    """
    if n_listed == 0:
        first, m, second, n = tracks
        before, early_out, early_in = _edge(clock, first, m, second, n, max_gap, windows, START)
        limit = np.nextafter(-max_gap, -FAR)
        up_to, late_in, late_out = _edge(clock, first, m, second, n, limit, windows, STOP)
        return up_to - before, max(early_in, -late_in), min(early_out, -late_out)
    count = zero_like(_numbers(gaps, 0, 0)[0])
    inside, outside = count - FAR, count + FAR
    for position in range(0, n_listed, EDGE_LANES):
        gap = _numbers(gaps, 0, position)[0]
        is_beyond = max_gap < gap
        count += where(is_beyond, 0.0, 1.0)
        inside = max(inside, where(is_beyond, -FAR, gap))
        outside = min(outside, where(is_beyond, gap, FAR))
    return sum_lanes(count), max_lanes(inside), min_lanes(outside)


@inline
def band(
    clock: Floats,
    tracks: tuple[int, int, int, int],
    budget: float,
    slack: float,
    windows: Floats,
    gaps: Floats,
) -> Cut:
    """Set windows that hold at least the pairs bought, and say where in them to cut.

    `tracks` gives the start in `clock` and the length of each of the two. Gaps within `slack` of
    the last one bought are tied with it.
    """
    first, m, second, n = tracks
    needed, max_gap = math.ceil(budget), _guess_gap(budget, m, n)
    density = m * n * (2 - max_gap)
    max_gap += (
        3 * math.sqrt(budget) / density
    )  # generous, so that the first windows usually suffice
    # The last gap bought lies in [low, high]; `below` gaps are under low, and `within` up to high.
    low, below, high, within = 0.0, 0.0, 1.0, float(m * n)
    n_listed = attempt = 0
    while high - low > slack / 4:
        count, inside, outside = _count(clock, tracks, max_gap, windows, gaps, n_listed)
        has_room = count + EDGE_LANES <= gaps.shape[2]
        if n_listed == 0 and count >= needed and has_room and outside > inside + slack:
            _list_gaps(clock, first, m, second, windows, gaps)
            n_listed = int(count)
        # Aim just across the cut, so that the bracket closes from both ends.
        if count >= needed:
            high, within = inside, count
            low = inside if count == needed else low
            max_gap = inside - (count - needed) / density
        else:
            low, below = outside, count
            max_gap = outside + (needed - count - 1) / density
        # Steps by the usual density are quick on fairly even times; halving bounds the worst case.
        attempt += 1
        if not low <= max_gap < high or attempt > 4:
            fraction = 0.5 if attempt % 2 == 0 else (needed - 0.5 - below) / (within - below)
            max_gap = low + (high - low) * min(fraction, 1 - 1e-3)
    full, last = low - slack, low + slack
    below = _count(clock, tracks, full, windows, gaps, n_listed)[0] if full > 0 else 0.0
    within = _count(clock, tracks, last, windows, gaps, n_listed)[0]
    return full, last, (budget - below) / (within - below)

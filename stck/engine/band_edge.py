"""Which snapshot pairs a budget buys, when it is spent in order of rising time gap.

They form a band: snapshot j of the first trajectory meets the snapshots from windows[0, START, j]
up to windows[0, STOP, j] of the second. Counting the pairs within a given gap takes linear time,
so the edge is found by a search over that count, and the gaps are never listed or sorted.
"""

import math

import numpy as np
from numba import njit

from stck.arrays import Floats
from stck.engine.compiler import OPTIONS, inline
from stck.engine.fields import viewer
from stck.engine.lanes import lane_numbers, max_lanes, min_lanes, sum_lanes, where, zero_like

START, STOP = 0, 1
EDGE_LANES = 8
FAR = 2.0  # beyond any gap between two times in [0, 1]
_numbers = viewer(None, EDGE_LANES)


@inline
def _guess_gap(budget: float, m: int, n: int) -> float:
    """The gap within which `budget` of m * n evenly spread pairs lie."""
    return 1 - math.sqrt(1 - budget / (m * n))


@inline
def _grid_windows(m: int, n: int, reach: int, windows: Floats) -> float:
    """Set the windows where |j (n - 1) - i (m - 1)| <= reach, and count their pairs."""
    step = 1 / (m - 1)
    margin = reach + 0.5  # half-way between integers, so rounding cannot move an edge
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
def grid_band(m: int, n: int, budget: float, windows: Floats) -> tuple[float, float]:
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
    return (high * unit - 0.5) / whole, (budget - below) / tied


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


@njit(**OPTIONS)
def _windows(
    clock: Floats, first: int, m: int, second: int, n: int, reach: float, windows: Floats
) -> tuple[float, float, float]:
    """Set the windows where |t - s| <= reach.

    Return the number of pairs in them, the widest gap inside and the narrowest gap outside.
    """
    before, early_out, early_in = _edge(clock, first, m, second, n, reach, windows, START)
    limit = np.nextafter(-reach, -FAR)
    up_to, late_in, late_out = _edge(clock, first, m, second, n, limit, windows, STOP)
    return up_to - before, max(early_in, -late_in), min(early_out, -late_out)


@inline
def band(
    clock: Floats,
    first: int,
    m: int,
    second: int,
    n: int,
    budget: float,
    slack: float,
    windows: Floats,
) -> tuple[float, float]:
    """Set the windows. Return the gap below which pairs count fully, and the share of the others.

    The tracks are `m` times of `clock` from `first`, and `n` from `second`. Gaps within `slack`
    of the last one bought are tied with it.
    """
    # The last gap bought lies in [low, high]; `below` gaps are under low, and `within` up to high.
    low, below, high, within = 0.0, 0.0, 1.0, float(m * n)
    widest_below = -FAR
    reach, attempt = _guess_gap(budget, m, n), 0
    needed, density = math.ceil(budget), m * n * (2 - reach)
    while True:
        count, inside, outside = _windows(clock, first, m, second, n, reach, windows)
        if count >= budget:
            high, within = inside, count
            if count == needed:
                low, widest_below = inside, FAR
        else:
            low, below, widest_below = outside, count, inside
        if high - low <= slack / 4:
            break
        # Aim at the other side of the cut, so that the bracket closes from both ends. Steps by the
        # usual density are quick on fairly even times; halving then bounds the worst case.
        attempt += 1
        if count >= budget:
            reach = inside - (count - needed + 0.5) / density
        else:
            reach = outside + (needed - count - 1) / density
        if not low <= reach < high or (attempt > 4 and attempt % 2):
            fraction = 0.5 if attempt % 2 else (needed - 0.5 - below) / (within - below)
            reach = low + (high - low) * min(fraction, 1 - 1e-3)
    if widest_below > low - slack:
        below = (
            _windows(clock, first, m, second, n, low - slack, windows)[0] if low > slack else 0.0
        )
        count = 0.0
    if count < budget or outside <= low + slack:
        count = _windows(clock, first, m, second, n, low + slack, windows)[0]
    return np.nextafter(low - slack, FAR), (budget - below) / (count - below)

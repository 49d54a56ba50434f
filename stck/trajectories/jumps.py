"""Wild fixes: positions that leap away from a path, and straight back to it."""

import numpy as np

from stck.arrays import Floats, Ints, Mask, owners, ranges, run_offsets
from stck.trajectories.layout import Layout
from stck.trajectories.times import in_seconds

# A leap is this many times as long as the steps beside it, and as the way past the wild fixes.
LEAP = 10
# By default it is also this many times as fast as its object travels,
SPEEDING = 5
# and at least this share of the object's path, so that jitter at rest is left alone.
MIN_SHARE = 0.05
MAX_IN_A_ROW = 3


def find_jumps(layout: Layout, max_speed: float | None = None) -> Mask:
    """Which rows are wild. The layout is on a map, and each object is judged by its own path."""
    tracks, objects = layout.track_of_rows(), layout.objects.codes
    if len(layout.objects.names) == 1:
        return _jumps(layout.positions, layout.times, layout.offsets, max_speed)
    order, is_jump = np.lexsort((objects, tracks)), np.empty(len(tracks), bool)
    times, offsets = (
        layout.times[layout.snapshot_of_rows()],
        run_offsets(tracks[order], objects[order]),
    )
    is_jump[order] = _jumps(layout.positions[order], times[order], offsets, max_speed)
    return is_jump


def _lengths(vectors: Floats) -> Floats:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))


def _jumps(points: Floats, times: np.ndarray, offsets: Ints, max_speed: float | None) -> Mask:
    # Step i leads to point i. There is none into a path, nor out of it.
    steps, is_jump = np.zeros(len(points) + 1), np.zeros(len(points), bool)
    steps[1:-1] = _lengths(np.diff(points, axis=0))
    steps[offsets] = 0
    first, stop = _excursions(points, steps, offsets, LEAP if max_speed is None else 1)
    if not len(first):
        return is_jump
    spans = np.ones(len(steps))
    spans[1:-1] = in_seconds(np.diff(times))
    spans[offsets] = 1
    speeds, paths = steps / spans, owners(np.diff(offsets))[first]
    # At a path's end there is only one leap, which then stands for both.
    leaps = np.array([first, stop])
    leaps = np.where(steps[leaps] > 0, leaps, leaps[::-1])
    if max_speed is not None:
        is_wild = speeds[leaps].min(axis=0) > max_speed
    else:
        others = steps.copy()
        others[ranges(first, stop - first + 1)] = 0
        path, moment = (np.add.reduceat(x, offsets[:-1])[paths] for x in (others, others * speeds))
        # Weighted by distance, the usual speed is that of travel, however long the waits.
        is_wild = speeds[leaps].min(axis=0) * path >= SPEEDING * moment
        is_wild &= steps[leaps].min(axis=0) > MIN_SHARE * path
        # A first or last step may be a real departure, unless it dwarfs a path that goes somewhere.
        longest = np.maximum.reduceat(others, offsets[:-1])[paths]
        rest = np.where(
            first == offsets[paths], [stop, offsets[paths + 1] - 1], [offsets[paths], first - 1]
        )
        travels = _lengths(points[rest[0]] - points[rest[1]]) > 3 * longest
        is_wild &= (leaps[0] != leaps[1]) | (travels & (steps[leaps[0]] > path))
    # Between two wild fixes there may be a sound one, which lies near where the path left off.
    sizes, leap = (stop - first)[is_wild], leaps[0, is_wild]
    rows, anchors = ranges(first[is_wild], sizes), np.where(leap == first[is_wild], leap - 1, leap)
    gaps = _lengths(points[rows] - points[np.repeat(anchors, sizes)])
    is_jump[rows[2 * gaps > np.repeat(steps[leap], sizes)]] = True
    return is_jump


def _excursions(points: Floats, steps: Floats, offsets: Ints, ratio: float) -> tuple[Ints, Ints]:
    """The short runs of points whose steps in and out are `ratio` times all those around them."""
    starts, ends = offsets[:-1], offsets[1:]
    leaps = 1 + np.flatnonzero(steps[1:] > ratio * steps[:-1])
    # A lone wild fix at either end has only the next step to stand out from.
    is_long = ends - starts > 3
    heads, tails = starts[is_long], ends[is_long] - 1
    heads = heads[steps[heads + 1] > ratio * steps[heads + 2]]
    tails = tails[steps[tails] > ratio * steps[tails - 1]]
    firsts, stops = [heads, tails], [heads + 1, tails + 1]
    paths = np.searchsorted(offsets, leaps, "right") - 1
    for size in range(1, MAX_IN_A_ROW + 1):
        fits = (leaps + size < ends[paths]) & ((ends - starts)[paths] > 2 * size + 2)
        first, stop = leaps[fits], leaps[fits] + size
        bypass = _lengths(points[stop] - points[first - 1]) / (size + 1)
        around = np.max([steps[first - 1], steps[stop + 1], bypass], axis=0)
        is_apart = np.minimum(steps[first], steps[stop]) > ratio * around
        firsts.append(first[is_apart])
        stops.append(stop[is_apart])
    return np.concatenate(firsts), np.concatenate(stops)


def without_jumps(layout: Layout) -> Layout:
    """The same layout if it has none."""
    is_jump = find_jumps(layout)
    return layout.where(~is_jump) if is_jump.any() else layout

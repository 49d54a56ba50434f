"""From promising windows to hits, by the measure's own distance to each window that is tried."""

from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from stck.arrays import Floats, Ints, offsets_of, ranges, run_offsets
from stck.engine.simd import announcing_compilation
from stck.learners.search.screening import Scene, by_warping, promising
from stck.learners.search.windows import best_apart, cut
from stck.measures.distances.dtw import DTW
from stck.trajectories import Trajectories

# Positions that are cut out at once. If all candidates have no more, all are measured.
MAX_POSITIONS = 2**20
# The ends of a window first move by this share of its snapshots, and then by half as many.
FIRST_MOVE = 1 / 8
# Besides the hits, this many of the next best are moved at first, and then half as many.
RIVALS = 12
# Proving the best warping takes time with the cube of a window's snapshots, so it stops here.
MAX_EXACT = 1000


class Hits(NamedTuple):
    windows: Ints
    distances: Floats
    queries: Ints  # which of them each window is nearest to

    def best(self, count: int) -> "Hits":
        rows = best_apart(self.windows, self.distances, count)
        return Hits(self.windows[rows], self.distances[rows], self.queries[rows])


NO_HITS = Hits(np.empty((0, 2), np.int64), np.empty(0), np.empty(0, np.int64))


def _sizes(scene: Scene, windows: Ints) -> Ints:
    return scene.layout.row_offsets[windows[:, 1] + 1] - scene.layout.row_offsets[windows[:, 0]]


def _with(tried: Hits, windows: Ints, scene: Scene, queries: Trajectories) -> Hits:
    """Measure the windows that are new."""
    keys = np.array([len(scene.layout.times), 1])
    windows = np.column_stack(
        np.divmod(np.setdiff1d(windows @ keys, tried.windows @ keys), keys[0])
    )
    parts = [tried]
    for first, stop in pairwise(
        run_offsets(offsets_of(_sizes(scene, windows))[:-1] // MAX_POSITIONS)
    ):
        distances = scene.distances(queries, cut(scene.layout, windows[first:stop]))
        parts.append(Hits(windows[first:stop], distances.min(axis=0), distances.argmin(axis=0)))
    return Hits(*map(np.concatenate, zip(*parts, strict=True)))


def _all_if_few(scene: Scene) -> Ints | None:
    if len(scene.layout.positions) > MAX_POSITIONS // 4:
        return None
    starts = np.arange(len(scene.layout.times))
    earliest, latest = scene.candidates.ends(starts)
    counts = np.maximum(latest - earliest + 1, 0)
    middles = np.column_stack([starts, (earliest + latest) // 2])[counts > 0]
    if counts[counts > 0] @ _sizes(scene, middles) > MAX_POSITIONS:
        return None
    return np.column_stack([starts.repeat(counts), ranges(earliest, counts)])


def _refined(tried: Hits, scene: Scene, queries: Trajectories, count: int) -> Hits:
    """Move the ends of the best windows while that improves them, in ever smaller steps."""
    share, n_rivals = FIRST_MOVE, RIVALS
    # A single object's distance has many small dips, and its windows are cheap.
    reach = 2 if scene.layout.is_single else 1
    moves = np.array(list(product(range(-reach, reach + 1), repeat=2)))
    while True:
        best, n_tried = tried.best(count + n_rivals).windows, len(tried.windows)
        steps = np.maximum(np.diff(best) * share, 1).astype(np.int64)
        moved, exists = scene.candidates.nearest((best + moves[:, None] * steps).reshape(-1, 2))
        tried = _with(tried, moved[exists], scene, queries)
        if len(tried.windows) == n_tried:
            if (steps == 1).all():
                return tried
            share, n_rivals = share / 2, n_rivals // 2


def best_windows(scene: Scene, queries: Trajectories, count: int) -> Hits:
    """The candidate nearest to any query, then the nearest that overlaps none before, and so on."""
    measure = scene.measure
    is_plain = isinstance(measure, DTW) and measure.band is None and not measure.schema_.length
    length = max(queries.lengths[0], scene.candidates.usual_snapshots())
    with announcing_compilation(True):
        if is_plain and len(queries) == 1 and length <= MAX_EXACT:
            windows = by_warping(scene, queries, count, is_exact=True)
            return _with(NO_HITS, windows, scene, queries).best(count)
        if (every := _all_if_few(scene)) is not None:
            return _with(NO_HITS, every, scene, queries).best(count)
        tried, windows = NO_HITS, promising(scene, queries, 2 * (count + RIVALS))
        while True:
            tried = _refined(_with(tried, windows, scene, queries), scene, queries, count)
            hits, left = tried.best(count), scene.candidates
            if len(hits.windows) == count:
                return hits
            for first, last in hits.windows:
                left = left.without(first, last)
            if not len(windows := left.some()):
                return hits

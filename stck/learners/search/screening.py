"""Promising windows, from passes over the recordings that cost far less than measuring them all."""

import math
from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from stck.arrays import Floats, Ints
from stck.engine.alignment import Subsequences
from stck.engine.backends import open_backend
from stck.engine.convolution import window_sums
from stck.engine.scheduling import Workers
from stck.learners.search.warping import best_warpings
from stck.learners.search.windows import STRETCH, Candidates, best_apart, thinned
from stck.measures.base import Measure, Request
from stck.measures.computing import Execution, compute_matrix, conformed
from stck.measures.distances.dtw import DTW, describe_cost
from stck.measures.kernels.convolution import ConvolutionKernel
from stck.measures.kernels.motion import Motion
from stck.measures.spatial.elementary import squared_distance
from stck.trajectories import Trajectories
from stck.trajectories.geography import in_metres, on_map
from stck.trajectories.layout import Layout
from stck.trajectories.snapshots import Snapshots
from stck.trajectories.times import unit_clock

# A screen sees this many snapshots in the query's duration, and tries this many durations.
SAMPLES, N_DURATIONS = 25, 9
# Windows that share no terms are cut this many times in the query's duration, at fewer durations.
N_STARTS, N_CUT_DURATIONS = 8, 3
# Warping as a screen keeps up to this many snapshots of a window.
WARPED = 200
# Windows of `SAMPLES` that are held at once.
BATCH = 2048

Scored = Iterator[
    tuple[Ints, Floats]
]  # batches of windows, each with a score that is better if low


class Scene(NamedTuple):
    """What is searched, and by which fitted measure."""

    layout: Layout
    candidates: Candidates
    measure: Measure
    n_jobs: int | None

    def distances(self, queries: Trajectories, windows: Trajectories) -> Floats:
        execution = Execution(self.n_jobs, False)
        return compute_matrix(self.measure, queries, windows, execution, as_distance=True)

    def described(self, queries: Trajectories, more: Trajectories, length: int | None) -> Snapshots:
        """The queries followed by the others. A measure that resamples does so to `length`."""
        measure = copy(self.measure)
        measure.schema_ = replace(measure.schema_, length=measure.schema_.length and length)
        return conformed(measure, [queries, more], Request(True, 1, open_backend("cpu")))[1]


def promising(scene: Scene, queries: Trajectories, count: int) -> Ints:
    """Up to `count` candidates from each screen that suits the measure."""
    measure, found = scene.measure, []
    # A piece that is moved or mirrored with its window is not the same in two windows.
    is_moved = isinstance(measure, Motion) and (measure.origin or measure.mirror)
    needs_warping = isinstance(measure, DTW)
    if isinstance(measure, ConvolutionKernel) and not is_moved:
        found.append(_best_of(_by_convolution(scene, measure, queries), scene.candidates, count))
        # Even times miss a route that was travelled at another pace.
        needs_warping = scene.layout.is_single and measure._skips_jumps
    elif not needs_warping:
        found.append(_best_of(_by_cutting(scene, queries), scene.candidates, count))
    if needs_warping:
        found += [by_warping(scene, queries[i : i + 1], count) for i in range(len(queries))]
    return np.vstack(found)


def by_warping(scene: Scene, query: Trajectories, count: int, is_exact: bool = False) -> Ints:
    """The hits under DTW with no band, on all the frames or on a few hundred in each window."""
    measure, schema = scene.measure, scene.measure.schema_
    if isinstance(measure, DTW) and measure.spatial_ is not None:
        snapshots = scene.described(query, Trajectories(scene.layout), None)
        local, fields = describe_cost(*measure.spatial_.terms(snapshots))
        sides = np.split(fields[0].T[: len(snapshots.layout.times)], query.lengths)
    else:
        layout = in_metres(scene.layout, schema.crs)
        sides = [
            part.in_length_unit(schema.units.length).positions
            for part in (on_map(query.layout, layout.crs), layout)
        ]
        local = squared_distance(layout.positions.shape[1])
    lengths = len(sides[0]), scene.candidates.usual_snapshots()
    own, stride = (1 if is_exact else math.ceil(length / WARPED) for length in lengths)
    candidates, workers = scene.candidates.every(stride), Workers(scene.n_jobs)
    longest = candidates.max_snapshots()
    scan = Subsequences(local, sides[0][::own], sides[1][::stride], longest, workers)
    return stride * best_warpings(scan, candidates, count)


def _sampled(queries: Trajectories) -> tuple[Trajectories, Floats]:
    """The queries, which share their times, at a few even ones; and those as shares."""
    clock = unit_clock(queries.layout).times[: queries.lengths[0]]
    shares = np.linspace(0, 1, min(SAMPLES, len(clock)))
    snapshots = np.searchsorted((clock[:-1] + clock[1:]) / 2, shares)
    snapshots = snapshots + queries.layout.offsets[:-1, None]
    return thinned(queries.layout, snapshots, queries.durations), shares


def _by_convolution(scene: Scene, kernel: ConvolutionKernel, queries: Trajectories) -> Scored:
    """The best window from each piece of the recordings.

    The recordings are cut into runs as long as the query, which the kernel describes as it would
    any trajectory. End to end, their pieces are the recordings at an even step.
    """
    candidates, duration = scene.candidates, scene.candidates.duration
    (queries, shares), lattice = _sampled(queries), candidates.lattice(duration)
    for first in range(0, len(lattice[0]), BATCH):
        runs = slice(first, first + BATCH + math.ceil(STRETCH))  # with those that windows end in
        times, stretches = lattice[0][runs], lattice[1][runs]
        samples = candidates.snapshots_at(times[:, None] + duration * shares, stretches)
        snapshots = scene.described(queries, thinned(scene.layout, samples, duration), len(shares))
        n = int(snapshots.layout.lengths[0])
        widths = np.unique(np.geomspace(n / STRETCH, n * STRETCH, N_DURATIONS).round().astype(int))
        scores = _scores(kernel, snapshots, len(queries), widths, Workers(scene.n_jobs))
        step, stretches = duration / n, stretches.repeat(n, axis=0)
        starts = np.add.outer(times, step * np.arange(n)).ravel()
        # The shortest width stays, for the sake of a stretch that barely holds a window.
        room = (candidates.clock[stretches[:, 1]] - starts) / step + 0.5
        scores[1:][widths[1:, None] > room] = np.inf
        spans = np.column_stack([starts, starts + step * widths[scores.argmin(axis=0)]])
        own = slice(n * BATCH)
        yield candidates.snapshots_at(spans[own], stretches[own]), scores.min(axis=0)[own]


def _scores(
    kernel: ConvolutionKernel, snapshots: Snapshots, n_queries: int, widths: Ints, workers: Workers
) -> Floats:
    """By width and first piece. They rise with the distance, less what all windows share."""
    terms = [term for _, terms in kernel._terms_by_group(snapshots) for term in terms]
    n, total = int(snapshots.layout.lengths[0]), len(snapshots.layout.times)
    describe, count = kernel.temporal_.describe, total - n_queries * n
    sums = window_sums(terms, describe, (n_queries, n), count, widths, workers)
    crossed, own, ratios = sums[:, :-1].max(axis=1), sums[:, -1], widths[:, None] / n
    if not getattr(kernel, "normalize", True):
        return (own / ratios - 2 * crossed) / ratios
    tempo = getattr(kernel, "tempo_", None) or np.inf
    crossed *= -np.exp(-0.5 * (np.log(ratios) / tempo) ** 2)
    return crossed / np.sqrt(np.maximum(own, np.finfo(float).tiny))


def _by_cutting(scene: Scene, queries: Trajectories) -> Scored:
    """Windows on a coarse lattice, and the measure's distance to a few snapshots of each."""
    candidates, (queries, shares) = scene.candidates, _sampled(queries)
    times, stretches = candidates.lattice(candidates.duration / N_STARTS)
    room = candidates.clock[stretches[:, 1]] - times
    for factor in STRETCH ** np.linspace(-1, 1, 2 * N_CUT_DURATIONS + 1)[1::2]:
        spans = np.minimum(factor * candidates.duration, room)
        rows = np.flatnonzero(spans >= candidates.shortest)
        for first in range(0, len(rows), BATCH):
            some = rows[first : first + BATCH]
            instants = times[some, None] + spans[some, None] * shares
            snapshots = candidates.snapshots_at(instants, stretches[some])
            windows = thinned(scene.layout, snapshots, spans[some])
            yield snapshots[:, [0, -1]], scene.distances(queries, windows).min(axis=0)


def _best_of(scored: Scored, candidates: Candidates, count: int) -> Ints:
    """They may overlap at their ends, since measuring them will still move them."""
    best, least = np.empty((0, 2), np.int64), np.empty(0)
    for windows, scores in scored:
        is_better = scores < (least[-1] if len(least) == count else np.inf)
        windows, exists = candidates.nearest(windows[is_better])
        best, least = (
            np.vstack([best, windows[exists]]),
            np.append(least, scores[is_better][exists]),
        )
        kept = best_apart(best + np.diff(best) // 4 * [1, -1], least, count)
        best, least = best[kept], least[kept]
    return best

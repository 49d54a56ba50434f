"""Each query's nearest trajectories: through an index where that pays, and else by a scan."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from stck.arrays import Floats, Ints
from stck.engine.scheduling import (
    LEAF,
    Selection,
    Workers,
    progress_bar,
    squared_bounds,
    squared_reach,
)
from stck.engine.simd import announcing_compilation
from stck.measures.base import Measure
from stck.measures.computing import Execution, scan
from stck.measures.indexing.index import Index, build_index, is_on_the_map, similar_together
from stck.measures.indexing.members import Visit
from stck.trajectories import Trajectories

Select = Callable[[tuple[int, int], bool], Selection]  # from the shape, and whether it is X with X
# An index pays for one search of this many members, by this many queries.
MIN_MEMBERS, MIN_QUERIES = 4000, 1000
# A batch is a small share of the queries, so that they are alike. It stands for enough pairs to
# hide the cost of Python, and for so few that its bounds take little memory.
N_BATCHES, MAX_BATCH, MIN_PAIRS, MAX_PAIRS = 128, 128, 2**21, 2**26
# Leaves are visited up to these shares of the squared limit in turn, since each round lowers it.
ROUNDS = (0.25, 1.0)
# A scan of a set against itself computes half the pairs. If the first batches of the index compute
# nearly as many, the scan takes over.
TRIAL_BATCHES, MAX_SHARE = 3, 0.4


def search(
    measure: Measure,
    queries: Trajectories | None,
    members: Trajectories,
    select: Select,
    execution: Execution,
    index: Index | None = None,
) -> Any:
    """What a selection keeps of the distances. Without queries, each member meets the others."""
    shape, is_own = (len(members if queries is None else queries), len(members)), queries is None
    with announcing_compilation(execution.progress is not False):
        if index is None and shape[0] >= MIN_QUERIES and shape[1] >= MIN_MEMBERS:
            index = build_index(measure, members, execution)
        if index and execution.backend == "cpu" and is_on_the_map(measure, queries, None):
            sink = select(shape, is_own)
            if _search_index(index, measure, queries, members, sink, execution):
                return sink.result()
    rows, columns = (members, None) if queries is None else (queries, members)
    scan(measure, rows, columns, sink := select(shape, is_own), execution)
    return sink.result()


def _search_index(
    index: Index,
    measure: Measure,
    queries: Trajectories | None,
    members: Trajectories,
    sink: Selection,
    execution: Execution,
) -> bool:
    """False if it gave up."""
    workers, (n, m) = Workers(execution.n_jobs), sink.shape
    ready, snapshots = index.ready(measure, members, workers), None
    if queries is None:
        order, keys = index.order[:m], index.own_keys()
    else:
        snapshots = measure._conform(measure.schema_, queries.layout)
        keys = np.hstack(index.keys(measure, snapshots, ready.landmarks, workers))
        keys = keys[order := similar_together(keys)]
    if keys.shape[1] != index.edges[-1]:
        raise ValueError("The index does not belong to this measure.")
    # A lone point is its own start and end, which DTW's keys count twice against another.
    lengths = (members if queries is None else queries).lengths
    stretch = np.where(lengths[order] == 1, math.sqrt(2), 1)
    size = max(min(max(n // N_BATCHES, MIN_PAIRS // m), MAX_BATCH, MAX_PAIRS // m), 1)
    visit, n_met, n_done = ready.members.visitor(snapshots, workers), 0, 0
    with progress_bar(execution.progress, n) as expect:
        starts = np.random.default_rng(0).permutation(np.arange(0, n, size))
        for number, start in enumerate(starts, 1):
            batch = slice(start, start + size)
            bounds = squared_bounds(index.leaves, keys[batch], index.edges, workers)
            n_met += _search_batch(order[batch], keys[batch], stretch[batch], bounds, visit, sink)
            n_done += bounds.size
            expect(len(bounds))(1)
            if queries is None and number == TRIAL_BATCHES and n_met > MAX_SHARE * n_done:
                return False
    return True


def _search_batch(
    rows: Ints, keys: Floats, stretch: Floats, bounds: Floats, visit: Visit, sink: Selection
) -> int:
    """Return how many leaves the queries have met in all."""
    is_met, n_leaves = np.zeros(bounds.shape, bool), bounds.shape[1]
    if sink.count:  # the leaves around the most promising one give a first limit
        width = min(2 + 2 * sink.count // LEAF, n_leaves)
        first = (bounds.argmin(axis=1) - width // 2).clip(0, n_leaves - width)
        np.put_along_axis(is_met, first[:, None] + np.arange(width), True, axis=1)
        is_met |= visit(sink, rows, is_met)
    for share in ROUNDS if sink.count else ROUNDS[-1:]:
        wanted = bounds <= share * squared_reach(keys, stretch * sink.limits(rows))[:, None]
        if (wanted := np.greater(wanted, is_met, out=wanted)).any():
            is_met |= visit(sink, rows, wanted)
    return int(np.count_nonzero(is_met))

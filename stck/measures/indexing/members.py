"""The trajectories that are searched, kept ready to be compared with queries a few at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np

from stck.arrays import Floats, Ints, Mask, run_offsets
from stck.engine.backends import open_backend
from stck.engine.scheduling import LEAF, Selection, Source, Tile, Workers
from stck.measures.base import Measure, Request
from stck.trajectories.snapshots import Snapshots

# The most members that are packed at once with some queries, and the most leaves in one job.
MAX_COLUMNS, MAX_RUN = 2**14, 16
# Takes a sink, some queries, and which leaves each wants. Returns the leaves that each has met.
Visit = Callable[[Selection, Ints, Mask], Mask]


def _source(measure: Measure, snapshots: Snapshots, n_rows: int, workers: Workers) -> Source:
    source = Source(measure._pack(snapshots, Request(True, n_rows, open_backend("cpu"))), workers)
    source.prepare()
    return source


def distances(measure: Measure, rows: Snapshots, columns: Snapshots, workers: Workers) -> Floats:
    n, m = len(rows.layout.ids), len(columns.layout.ids)
    source = _source(measure, rows.followed_by(columns), n, workers)
    return source.entries(Tile(slice(0, n), slice(n, n + m)), workers)


class Conformed:
    """For any measure. The leaves that some query of a batch wants are packed with the batch."""

    def __init__(self, measure: Measure, members: Snapshots, order: Ints, workers: Workers) -> None:
        self._measure, self._members, self._order = measure, members, order

    def visitor(self, queries: Snapshots | None, workers: Workers) -> Visit:
        """None stands for the members themselves."""

        def visit(sink: Selection, rows: Ints, wanted: Mask) -> Mask:
            numbers = self._order.reshape(-1, LEAF)[is_met := wanted.any(axis=0)].ravel()
            numbers, batch = numbers[numbers >= 0], (queries or self._members).take(rows)
            for start in range(0, len(numbers), MAX_COLUMNS):
                columns = numbers[start : start + MAX_COLUMNS]
                block = distances(self._measure, batch, self._members.take(columns), workers)
                sink.offer(block, rows, np.zeros_like(rows), columns)
            return np.broadcast_to(is_met, wanted.shape)

        return visit


class Packed:
    """For a measure that `_packs_apart`. It is packed once, and each query meets its own leaves."""

    def __init__(self, measure: Measure, members: Snapshots, order: Ints, workers: Workers) -> None:
        self._measure, self._order = measure, order
        self._values = self._pack(members.take(order.clip(0)), workers)

    def _pack(self, snapshots: Snapshots, workers: Workers) -> Any:
        return _source(self._measure, snapshots, len(snapshots.layout.ids), workers).values

    def visitor(self, queries: Snapshots | None, workers: Workers) -> Visit:
        """None stands for the members themselves."""
        if queries is None:
            values, places = self._values, np.argsort(self._order)[np.sum(self._order < 0) :]
        else:
            values, places = self._pack(queries, workers), np.arange(len(queries.layout.ids))

        def visit(sink: Selection, rows: Ints, wanted: Mask) -> Mask:
            line, leaf = np.nonzero(wanted)
            runs = run_offsets(line, leaf - np.arange(len(leaf)), leaf // MAX_RUN)
            own, first = places[rows[line]], leaf * LEAF
            spans = own[runs[:-1]], first[runs[:-1]], first[runs[1:] - 1] + LEAF
            sums = values.loop.across(self._values.loop, *spans, workers).reshape(-1, LEAF)
            block = values.across(self._values, own, first[:, None] + np.arange(LEAF), sums)
            sink.offer(block, rows[line], first, self._order)
            return wanted

        return visit

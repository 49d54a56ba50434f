"""Summed similarities between the snapshots of two trajectories, cut into jobs for the workers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple, Self

import numpy as np
from numba import types

from stck.arrays import Floats, Ints, offsets_of, owners, ranges
from stck.engine.convolution.all_pairs import all_pairs_job, boxed_type
from stck.engine.convolution.banded import BANDED, Budget, banded_job
from stck.engine.convolution.cutoff import boxes_of
from stck.engine.scheduling.tiles import Side, Tile, cut_into_spans
from stck.engine.scheduling.workers import Loop, Workers, tile_growth
from stck.engine.simd.formula import Formula, Term, precision_of

# A job is a piece of one trajectory against a span of others, both counted in snapshots. Pieces
# keep a job short however long the tracks are, and keep its fields in the first-level cache.
PIECE = 512
SPAN = 4096
# Each piece must find its band's edge anew, so bands are cut only where Ctrl-C needs it.
BAND_PIECE_PAIRS = 2**27


@cache
def _loop(spatial: Formula, temporal: Formula, is_banded: bool, real: type) -> Loop:
    if is_banded:
        return Loop(banded_job(spatial, temporal), BANDED)
    return Loop(all_pairs_job(spatial, temporal, real, False), boxed_type(real))


@cache
def _loop_across(spatial: Formula, temporal: Formula) -> Loop:
    job = all_pairs_job(spatial, temporal, np.float64, True)
    return Loop(job, types.Tuple(boxed_type(np.float64).types * 2))


class Pieces(NamedTuple):
    """Runs of a row's snapshots, each of which meets a run of columns."""

    row: Ints
    start: Ints
    stop: Ints
    first_column: Ints
    stop_column: Ints


class SumOverPairs(ABC):
    """The sum of a similarity over two trajectories' pairs of snapshots."""

    side: Side
    piece_size: int

    def __init__(self, offsets: Ints) -> None:
        self.lengths, self._offsets = np.diff(offsets), offsets

    @abstractmethod
    def _piece_sums(self, pieces: Pieces, width: int, workers: Workers) -> Floats:
        """Entry (p, c) sums over piece p and the trajectory first_column[p] + c, or is 0."""

    def diagonal(self, workers: Workers, count: int) -> Floats:
        rows = np.arange(count)
        return self._sums(rows, rows, rows + 1, 1, workers)[:, 0]

    def fill(self, tile: Tile, workers: Workers) -> Floats:
        return self._sums(*tile.by_row(), tile.shape[1], workers)

    def _sums(self, rows: Ints, first: Ints, stop: Ints, width: int, workers: Workers) -> Floats:
        """Entry (r, c) sums over the trajectories rows[r] and first[r] + c, up to stop[r]."""
        n_pieces = -(-self.lengths[rows] // self.piece_size)
        row_of = owners(n_pieces)
        row = rows[row_of]
        piece_start = self._offsets[row] + self.piece_size * ranges(0, n_pieces)
        piece_stop = np.minimum(piece_start + self.piece_size, self._offsets[row + 1])
        pieces = Pieces(row, piece_start, piece_stop, first[row_of], stop[row_of])
        return _join_pieces(self._piece_sums(pieces, width, workers), n_pieces)


class Convolution(SumOverPairs):
    """The sum of `terms` times the temporal formula, on the CPU.

    With `real` as float32 and no `budget`, the terms that can bear it are in single precision.
    """

    # A tile's scratch block stays in the processor's cache, and its list of jobs stays short.
    side = Side(256 * tile_growth(), 2**17 * tile_growth())

    def __init__(
        self,
        terms: Sequence[Term],
        temporal: Formula,
        time_fields: Floats,
        offsets: Ints,
        budget: Budget | None = None,
        real: type = np.float64,
    ) -> None:
        super().__init__(offsets)
        self.piece_size = PIECE if budget is None else -(-BAND_PIECE_PAIRS // budget.passes)
        self._budget = budget
        self._tasks, self._formulas = [], [(term.formula, temporal) for term in terms]
        for term in terms:
            own = precision_of(term, temporal, time_fields, real if budget is None else np.float64)
            parts = term.fields, term.weights, time_fields
            arrays: list[Floats] = [part.astype(own, copy=False) for part in parts]
            extras = budget or [boxes_of(term.formula, arrays[0], offsets)]
            formula = replace(term.formula, needs_double=False)
            loop = _loop(formula, temporal, budget is not None, own)
            self._tasks.append((loop, (*arrays, offsets, *extras)))

    def across(self, other: Self, rows: Ints, first: Ints, stop: Ints, workers: Workers) -> Floats:
        """The sums of each of `rows` with a short run of another's trajectories, run after run.

        Both must have the same terms, in float64 and with no budget.
        """
        start, end, places = self._offsets[rows], self._offsets[rows + 1], offsets_of(stop - first)
        jobs = np.column_stack([rows, start, end, first, stop, places[:-1]])
        costs = (end - start) * (other._offsets[stop] - other._offsets[first])
        terms = zip(self._formulas, self._tasks, other._tasks, strict=True)
        tasks = [(_loop_across(*formulas), a + b) for formulas, (_, a), (_, b) in terms]
        workers.run(tasks, jobs, costs, sums := np.zeros(places[-1]))
        return sums

    def _piece_sums(self, pieces: Pieces, width: int, workers: Workers) -> Floats:
        offsets, budget = self._offsets, self._budget
        # A band costs less than a rectangle, so its jobs take more columns.
        span = SPAN if budget is None else 8 * SPAN
        piece, first_column, stop_column = cut_into_spans(
            offsets, pieces.first_column, pieces.stop_column, span
        )
        row, start, stop, first, _ = (column[piece] for column in pieces)

        position = piece * width + first_column - first
        jobs = np.column_stack([row, start, stop, first_column, stop_column, position])
        n, m = stop - start, offsets[stop_column] - offsets[first_column]
        costs = n * m
        if budget is not None:
            costs = costs * budget.passes // budget.longest + 16 * (
                m + n * (stop_column - first_column)
            )
        sums = np.zeros((len(pieces.row), width))
        workers.run(self._tasks, jobs, costs, sums.reshape(-1))
        return sums


def _join_pieces(sums: Floats, n_pieces: Ints) -> Floats:
    """Add up each row's pieces one by one, so that the rounding does not depend on the tile."""
    if len(sums) == len(n_pieces):
        return sums
    first = offsets_of(n_pieces)[:-1]
    joined = sums[first]
    for piece in range(1, n_pieces.max()):
        unfinished = n_pieces > piece
        joined[unfinished] += sums[first[unfinished] + piece]
    return joined

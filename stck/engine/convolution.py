"""Mean similarities between the snapshots of two trajectories, cut into jobs for the workers."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from stck.arrays import Floats, Ints, offsets_of, owners, ranges
from stck.engine.all_pairs import PACKED, Packed, all_pairs_job
from stck.engine.banded import BANDED, Budget, banded_job
from stck.engine.formula import Formula, Term
from stck.engine.tiles import Side, Tile
from stck.engine.workers import Loop, Workers

# A job is a piece of one trajectory against a span of others, both counted in snapshots. Pieces
# keep a job short however long the tracks are, and keep its fields in the first-level cache.
PIECE = 512
SPAN = 4096
# Each piece must find its band's edge anew, so bands are cut only where Ctrl-C needs it.
BAND_PIECE_PAIRS = 2**27


@cache
def _loop(spatial: Formula, temporal: Formula, is_banded: bool) -> Loop:
    job, data_type = (banded_job, BANDED) if is_banded else (all_pairs_job, PACKED)
    is_cached = spatial.is_builtin and temporal.is_builtin
    variant = f"{job.__name__} {spatial} {temporal}" if is_cached else None
    return Loop(job(spatial, temporal), data_type, variant)


class Convolution:
    """The sum of `terms` times the temporal formula, averaged over pairs of snapshots."""

    # A tile's scratch block stays in the processor's cache, and its list of jobs stays short.
    side = Side(256, 2**17)

    def __init__(
        self,
        terms: Sequence[Term],
        temporal: Formula,
        time_fields: Floats,
        offsets: Ints,
        budget: Budget | None = None,
    ) -> None:
        self.lengths = np.diff(offsets)
        self._offsets, self._budget = offsets, budget
        self._tasks = []
        for formula, fields, weights in terms:
            packed = Packed(fields, weights, time_fields, offsets)
            loop = _loop(formula, temporal, budget is not None)
            self._tasks.append((loop, packed if budget is None else (*packed, *budget)))

    def diagonal(self, workers: Workers) -> Floats:
        """Each trajectory against itself."""
        rows = np.arange(len(self.lengths))
        return self._sums(rows, rows, rows + 1, 1, workers)[:, 0] / self.lengths**2

    def fill(self, tile: Tile, workers: Workers) -> Floats:
        rows = np.arange(tile.rows.start, tile.rows.stop)
        first = np.full_like(rows, tile.columns.start)
        stop = rows + 1 if tile.is_on_diagonal else np.full_like(rows, tile.columns.stop)
        block = self._sums(rows, first, stop, tile.shape[1], workers)
        block /= np.outer(self.lengths[rows].astype(float), self.lengths[tile.columns])
        return block

    def _sums(self, rows: Ints, first: Ints, stop: Ints, width: int, workers: Workers) -> Floats:
        """Entry (r, c) sums over the trajectories rows[r] and first[r] + c, up to stop[r]."""
        offsets, budget = self._offsets, self._budget
        piece_size = PIECE if budget is None else -(-BAND_PIECE_PAIRS // budget.passes)
        n_pieces = -(-self.lengths[rows] // piece_size)
        row_of = owners(n_pieces)
        piece_start = offsets[rows][row_of] + piece_size * ranges(0, n_pieces)
        piece_stop = np.minimum(piece_start + piece_size, offsets[rows + 1][row_of])

        # A band costs less than a rectangle, so its jobs take more columns.
        span = SPAN if budget is None else 8 * SPAN
        low, high = first.min(), stop.max()
        cuts = low + np.flatnonzero(np.diff(offsets[low:high] // span, prepend=-1))
        cuts = np.append(cuts, high)
        first_span = np.searchsorted(cuts, first, side="right") - 1
        n_spans = (np.searchsorted(cuts, stop) - first_span)[row_of]
        piece, spans = owners(n_spans), ranges(first_span[row_of], n_spans)
        row = row_of[piece]
        first_column = np.maximum(cuts[spans], first[row])
        stop_column = np.minimum(cuts[spans + 1], stop[row])

        position = piece * width + first_column - first[row]
        jobs = np.column_stack(
            [rows[row], piece_start[piece], piece_stop[piece], first_column, stop_column, position]
        )
        n, m = (piece_stop - piece_start)[piece], offsets[stop_column] - offsets[first_column]
        costs = n * m
        if budget is not None:
            costs = costs * budget.passes // budget.longest + 16 * (
                m + n * (stop_column - first_column)
            )
        sums = np.zeros((len(row_of), width))
        workers.run(self._tasks, jobs, costs, sums.reshape(-1))
        return _join_pieces(sums, n_pieces)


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

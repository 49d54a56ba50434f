"""Alignments between two runs of trajectories, cut into jobs for the workers."""

from functools import cache

import numpy as np

from stck.arrays import Floats, Ints, offsets_of, owners, ranges
from stck.engine.alignment.recurrence import Recurrence
from stck.engine.alignment.sweep import ITSELF, PAIRING, Pairing, sweep_job
from stck.engine.alignment.wavefront import wavefront_job
from stck.engine.scheduling.tiles import Side, Tile, cut_into_spans
from stck.engine.scheduling.workers import Loop, Workers, tile_growth
from stck.engine.simd.compiler import Function
from stck.engine.simd.formula import Formula
from stck.engine.simd.lane_math import loop_lanes

# A job meets one bundle with rows of about this many snapshots, which pays for interleaving it.
ROW_SPAN = 2048
NO_BAND = 2**40
# What a wavefront's cell and each of its waves cost, in cells of a bundle. It takes over the
# bundles that it would finish sooner, unless they are too quick to be worth compiling it.
WAVE_CELL, WAVE, WORTH_WAVES = 1.7, 100, 2**22


@cache
def _loop(job: Function, local: Formula, recurrence: Recurrence, is_banded: bool) -> Loop:
    return Loop(job(local, recurrence, is_banded), PAIRING)


def _pairs_of(jobs: Ints, mirror: int) -> Ints:
    """Each row and column that these jobs of bundles would meet."""
    first_row, stop_row, first_column, stop_column = jobs.T
    heights, widths = stop_row - first_row, stop_column - first_column
    job = owners(heights * widths)
    row, column = np.divmod(ranges(0, heights * widths), widths[job])
    pairs = np.column_stack([first_row[job] + row, first_column[job] + column])
    return pairs[pairs[:, 1] - mirror > pairs[:, 0]]


class Alignment:
    """The recurrence's value for the local formula, on paths with |i - j| <= `radius` if given."""

    # The more trajectories a tile sorts, the closer the lengths in each bundle.
    side = Side(512 * min(tile_growth(), 2), 2**24)

    def __init__(
        self,
        local: Formula,
        recurrence: Recurrence,
        fields: Floats,
        offsets: Ints,
        radius: int | None,
    ) -> None:
        self.lengths = np.diff(offsets)
        self._local, self._recurrence, self._is_banded = local, recurrence, radius is not None
        self._packed = fields, offsets
        known = recurrence.with_itself
        self._diagonal = None if known is None else np.full(len(self.lengths), known)
        self._band = (
            min(NO_BAND if radius is None else radius, NO_BAND),
            int(recurrence.band_stretches),
        )

    def diagonal(self, workers: Workers, count: int) -> Floats:
        if self._diagonal is None or len(self._diagonal) < count:
            tracks = self._longest_first(slice(0, count))
            values = np.empty(len(tracks))
            self._solve(Pairing(*self._packed, tracks, tracks, *self._band, 0), 0, values, workers)
            self._diagonal = values
        return self._diagonal[:count]

    def fill(self, tile: Tile, workers: Workers) -> Floats:
        rows, columns = self._longest_first(tile.rows), self._longest_first(tile.columns)
        sides = [
            (rows, (rows - tile.rows.start) * len(columns)),
            (columns, columns - tile.columns.start),
        ]
        if self._steps(columns, rows) < self._steps(rows, columns):
            sides.reverse()
        tracks, slots = map(np.concatenate, zip(*sides, strict=True))
        block, n_rows = np.zeros(tile.shape), len(sides[0][0])
        pairing = Pairing(*self._packed, tracks, slots, *self._band, n_rows * tile.is_on_diagonal)
        self._solve(pairing, n_rows, block.reshape(-1), workers)
        if tile.is_on_diagonal:
            np.fill_diagonal(block, self.diagonal(workers, len(self.lengths))[tile.rows])
        return block

    def _steps(self, rows: Ints, columns: Ints) -> float:
        """A bundle of columns takes as long as its longest, however few share it."""
        return float(self.lengths[rows].sum()) * float(self.lengths[columns[:: loop_lanes()]].sum())

    def _longest_first(self, run: slice) -> Ints:
        return run.start + np.argsort(-self.lengths[run], kind="stable")

    def _solve(self, pairing: Pairing, n_rows: int, out: Floats, workers: Workers) -> None:
        """The first `n_rows` tracks meet the rest; with no rows, each track meets itself."""
        self._align(self._recurrence, pairing, n_rows, out, workers)
        if self._recurrence.fallback is not None and np.isnan(out).any():
            repair = pairing._replace(is_repair=1)
            with workers.sharing(0):  # this tile has been counted
                self._align(self._recurrence.fallback, repair, n_rows, out, workers)

    def _align(
        self, recurrence: Recurrence, pairing: Pairing, n_rows: int, out: Floats, workers: Workers
    ) -> None:
        lanes, lengths = loop_lanes(), self.lengths[pairing.tracks]
        # Under a mirror, the longest track is only ever a row, and the first bundle meets the
        # fewest rows, so it is the one to leave partly empty.
        first = n_rows + bool(pairing.mirror)
        spare = (first - len(lengths)) % lanes if pairing.mirror else 0
        starts = np.arange(first - spare, len(lengths), lanes)
        first_column, stop_column = starts.clip(first), np.minimum(starts + lanes, len(lengths))
        if n_rows:
            before = offsets_of(lengths[:n_rows])
            last = stop_column - n_rows - 1 if pairing.mirror else np.full_like(stop_column, n_rows)
            bundle, first_row, stop_row = cut_into_spans(
                before, np.zeros_like(last), last, ROW_SPAN
            )
            first_column, stop_column = first_column[bundle], stop_column[bundle]
            height, tallest = before[stop_row] - before[first_row], lengths[first_row]
        else:
            first_row = np.full_like(first_column, ITSELF)
            stop_row, height, tallest = first_row + 1, *[lengths[first_column]] * 2
        longest = lengths[first_column]
        band_width = 2 * pairing.radius + 1 + pairing.stretch * np.maximum(longest, tallest)
        costs = lanes * (height * np.minimum(longest, band_width) + longest)
        jobs = np.column_stack([first_row, stop_row, first_column, stop_column])

        before, width = offsets_of(lengths), stop_column - first_column
        across = before[stop_column] - before[first_column]
        cells = height * np.minimum(across, width * band_width)
        waves = height * width + (stop_row - first_row) * across
        by_waves = (WAVE_CELL * cells + WAVE * waves < costs) & (costs > WORTH_WAVES)
        kinds = [(sweep_job, jobs[~by_waves], costs[~by_waves])]
        if by_waves.any():
            pairs = _pairs_of(jobs[by_waves], pairing.mirror)
            n, m = lengths[pairs if n_rows else pairs[:, [1, 1]]].T
            spans = np.minimum(m, 2 * pairing.radius + 1 + pairing.stretch * abs(n - m))
            kinds.append((wavefront_job, pairs, n * spans + WAVE * (n + m)))
        total = sum(work.sum() for _, _, work in kinds)
        for job, chosen, work in kinds:
            if len(chosen):
                task = _loop(job, self._local, recurrence, self._is_banded), pairing
                with workers.sharing(work.sum() / total):
                    workers.run([task], chosen, work, out)

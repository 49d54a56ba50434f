"""Cutting a matrix into rectangles of bounded size."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from stck.arrays import Floats, Ints, offsets_of, owners, ranges, run_offsets

# A square of this side stays in the processor's cache while it is finished and mirrored.
CACHED_SIDE = 256


class Side(NamedTuple):
    """The most that one side of a square tile may hold."""

    trajectories: int
    snapshots: int


class Tile(NamedTuple):
    """Two runs of packed trajectories. On the diagonal only the lower triangle is filled."""

    rows: slice
    columns: slice

    @property
    def is_on_diagonal(self) -> bool:
        return self.rows == self.columns

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows.stop - self.rows.start, self.columns.stop - self.columns.start

    def by_row(self) -> tuple[Ints, Ints, Ints]:
        """The rows, and where the columns that each must meet start and stop."""
        rows = np.arange(self.rows.start, self.rows.stop)
        stop = rows + 1 if self.is_on_diagonal else np.full_like(rows, self.columns.stop)
        return rows, np.full_like(rows, self.columns.start), stop

    def parts(self, size: int) -> Iterator[tuple["Tile", tuple[slice, slice]]]:
        """Tiles of about `size` x `size` that cover this one, each with its place in it."""
        (height, width), top, left = self.shape, self.rows.start, self.columns.start
        down, across = size**2 // min(width, size), size**2 // min(height, size)
        for i in range(0, height, down):
            for j in range(0, i + 1 if self.is_on_diagonal else width, across):
                rows, columns = slice(i, min(i + down, height)), slice(j, min(j + across, width))
                part = Tile(slice(top + i, top + rows.stop), slice(left + j, left + columns.stop))
                yield part, (rows, columns)


def work_of(tile: Tile, lengths: Floats) -> float:
    """The number of pairs of snapshots."""
    rectangle = lengths[tile.rows].sum() * lengths[tile.columns].sum()
    if tile.is_on_diagonal:
        return float(rectangle + np.square(lengths[tile.rows]).sum()) / 2
    return float(rectangle)


def cut_into_spans(offsets: Ints, first: Ints, stop: Ints, size: int) -> tuple[Ints, Ints, Ints]:
    """Cut runs of trajectories wherever `offsets` passes a multiple of `size` snapshots.

    Return the run that each span belongs to, and its first trajectory and its stop.
    """
    low, high = first.min(initial=len(offsets)), stop.max(initial=0)
    cuts = low + run_offsets(offsets[low:high] // size)
    first_span = np.searchsorted(cuts, first, side="right") - 1
    n_spans = np.searchsorted(cuts, stop) - first_span
    run, span = owners(n_spans), ranges(first_span, n_spans)
    return run, np.maximum(cuts[span], first[run]), np.minimum(cuts[span + 1], stop[run])


def runs_of(lengths: Ints, start: int, stop: int, most: int, side: Side) -> list[slice]:
    offsets = offsets_of(lengths[:stop])
    cuts = [start]
    while (last := cuts[-1]) < stop:
        full = int(np.searchsorted(offsets, offsets[last] + side.snapshots))
        cuts.append(min(full, last + most, stop))
    return [slice(*edges) for edges in pairwise(cuts)]


def lower_tiles(lengths: Ints, side: Side) -> Iterator[Tile]:
    """Cover the lower triangle of all trajectories against themselves."""
    runs = runs_of(lengths, 0, len(lengths), side.trajectories, side)
    for index, rows in enumerate(runs):
        for columns in runs[: index + 1]:
            yield Tile(rows, columns)


def cross_tiles(lengths: Ints, n_rows: int, side: Side) -> Iterator[Tile]:
    """Cover the first `n_rows` trajectories against the rest. A thin matrix gets long tiles."""
    n_columns, most = len(lengths) - n_rows, side.trajectories
    column_runs = runs_of(lengths, n_rows, len(lengths), most**2 // min(n_rows, most), side)
    for rows in runs_of(lengths, 0, n_rows, most**2 // min(n_columns, most), side):
        for columns in column_runs:
            yield Tile(rows, columns)

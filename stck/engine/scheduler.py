"""The one walk over a matrix's tiles, with symmetry, progress and output."""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Literal, Protocol

import numpy as np

from stck.arrays import Floats, Ints
from stck.engine.tiles import Side, Tile, cross_tiles, lower_tiles
from stck.engine.workers import Workers
from stck.errors import StckError

Progress = bool | Literal["auto"]
QUIET_SECONDS = 2.0
# A square of this side stays in the processor's cache while it is finished and mirrored.
CACHED_SIDE = 256
MOST_HELPERS = 8


class Raw(Protocol):
    """Packed trajectories, and a loop that compares any two runs of them."""

    side: Side
    lengths: Ints  # each trajectory's number of snapshots

    def diagonal(self, workers: Workers) -> Floats:
        """Each trajectory against itself."""

    def fill(self, tile: Tile, workers: Workers) -> Floats:
        """Return the tile's raw values."""


class Filler(Protocol):
    """What turns raw values into a matrix's entries."""

    @property
    def raw(self) -> Raw: ...

    @property
    def needs_diagonal(self) -> bool: ...

    def prepare(self, diagonal: Floats) -> None:
        """Take each trajectory's raw value with itself, if that is needed."""

    def finish(self, tile: Tile, block: Floats) -> Floats:
        """Return the tile's entries. `block` holds its raw values, and may be overwritten."""


@contextmanager
def _progress_bar(progress: Progress, total: float) -> Iterator[Callable[[float], object]]:
    if progress not in (True, False, "auto"):
        raise StckError(f"progress must be True, False or 'auto', not {progress!r}.")
    is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if not progress or (progress == "auto" and not is_watched):
        yield lambda work: None
        return
    from tqdm import tqdm

    layout = "stck {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(
        total=total, delay=QUIET_SECONDS if progress == "auto" else 0, bar_format=layout
    ) as bar:
        yield lambda work: bar.update(min(work, total - bar.n))


def _work_of(tile: Tile, lengths: Floats) -> float:
    rectangle = lengths[tile.rows].sum() * lengths[tile.columns].sum()
    if tile.is_on_diagonal:
        return float(rectangle + np.square(lengths[tile.rows]).sum()) / 2
    return float(rectangle)


@contextmanager
def _helpers(n_threads: int) -> Iterator[Callable[[list[Callable[[], None]]], None]]:
    """Yield a function that starts tasks, once those that it was last given are done."""
    with ThreadPoolExecutor(n_threads) as threads:
        running: list[Future[None]] = []

        def start(tasks: list[Callable[[], None]]) -> None:
            while running:
                running.pop(0).result()
            for task in tasks:
                if n_threads == 1:
                    task()
                else:
                    running.append(threads.submit(task))

        yield start
        start([])


def fill_matrix(filler: Filler, out: np.ndarray, workers: Workers, progress: Progress) -> None:
    """Fill `out` from the packed trajectories.

    If there are as many of them as `out` has rows, each meets each. Otherwise the first ones are
    the rows and the rest are the columns.
    """
    raw = filler.raw
    lengths, n_rows = raw.lengths.astype(float), len(out)
    is_symmetric = n_rows == len(lengths)
    first_column = 0 if is_symmetric else n_rows
    tiles = (
        lower_tiles(raw.lengths, raw.side)
        if is_symmetric
        else cross_tiles(raw.lengths, n_rows, raw.side)
    )
    preparation = float(np.square(lengths).sum()) if filler.needs_diagonal else 0.0
    total = preparation + _work_of(
        Tile(slice(0, n_rows), slice(first_column, len(lengths))), lengths
    )

    def write(tile: Tile, block: Floats) -> None:
        block = filler.finish(tile, np.ascontiguousarray(block))
        columns = slice(tile.columns.start - first_column, tile.columns.stop - first_column)
        if tile.is_on_diagonal:
            block = np.where(np.tri(len(block), dtype=bool), block, block.T)
        elif is_symmetric:
            out[columns, tile.rows] = block.T
        out[tile.rows, columns] = block

    # Finishing an entry can cost more than computing it, so threads do it during the next tile.
    n_helpers = min(workers.count_threads(out.size), MOST_HELPERS)
    with _progress_bar(progress, total) as advance, _helpers(n_helpers) as start:

        def expect(work: float) -> None:
            workers.on_progress = lambda share: advance(share * work)

        if filler.needs_diagonal:
            expect(preparation)
            filler.prepare(raw.diagonal(workers))
        for tile in tiles:
            expect(_work_of(tile, lengths))
            block = raw.fill(tile, workers)
            start([partial(write, part, block[place]) for part, place in tile.parts(CACHED_SIDE)])

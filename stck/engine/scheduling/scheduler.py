"""The one walk over a matrix's tiles, with symmetry, progress and resuming."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import islice
from typing import Literal, Protocol

import numpy as np

from stck.arrays import Floats
from stck.engine.scheduling.sources import Expect, Source
from stck.engine.scheduling.threads import Aside
from stck.engine.scheduling.tiles import CACHED_SIDE, Side, Tile, cross_tiles, lower_tiles, work_of
from stck.errors import StckError

Progress = bool | Literal["auto"]
QUIET_SECONDS = 2.0
MAX_HELPERS = 8


class Sink(Protocol):
    """Where the entries go. `write` is called from several threads, for different places."""

    shape: tuple[int, int]

    def resume(self, side: Side) -> tuple[Side, int]:
        """The size of tile to use, given the one preferred, and how many tiles to skip."""

    def write(self, rows: slice, columns: slice, block: Floats) -> None: ...

    def reached(self, n_tiles: int) -> None:
        """That many tiles are written in full, and no write is under way."""


@contextmanager
def progress_bar(progress: Progress, total: float) -> Iterator[Expect]:
    """Yield a function that takes an amount of work, and returns one that takes shares of it."""
    if progress not in (True, False, "auto"):
        raise StckError(f"progress must be True, False or 'auto', not {progress!r}.")
    is_watched = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    if not progress or (progress == "auto" and not is_watched):
        yield lambda work: lambda share: None
        return
    from tqdm import tqdm

    layout = "stck {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(
        total=total, delay=QUIET_SECONDS if progress == "auto" else 0, bar_format=layout
    ) as bar:
        yield lambda work: lambda share: bar.update(min(share * work, total - bar.n))


def walk(source: Source, sink: Sink, progress: Progress) -> None:
    """Fill the sink from the packed trajectories.

    If there are as many of them as it has rows, each meets each. Otherwise the first ones are the
    rows and the rest are the columns.
    """
    lengths, (n_rows, n_columns) = source.lengths.astype(float), sink.shape
    is_symmetric, first_column = n_rows == len(lengths), len(lengths) - n_columns
    side, n_done = sink.resume(source.side)
    tiles = (
        lower_tiles(source.lengths, side)
        if is_symmetric
        else cross_tiles(source.lengths, n_rows, side)
    )
    total = source.preparation
    total += work_of(Tile(slice(0, n_rows), slice(first_column, len(lengths))), lengths)
    total -= sum(work_of(tile, lengths) for tile in islice(tiles, n_done))

    def write(tile: Tile, block: Floats) -> None:
        block = source.finish(tile, block)
        columns = slice(tile.columns.start - first_column, tile.columns.stop - first_column)
        if tile.is_on_diagonal:
            block = np.where(np.tri(len(block), dtype=bool), block, block.T)
        elif is_symmetric:
            sink.write(columns, tile.rows, block.T)
        sink.write(tile.rows, columns, block)

    # Finishing an entry can cost more than computing it, so threads do it during the next tile.
    n_helpers = min(source.workers.count_threads(n_rows * n_columns), MAX_HELPERS)
    with (
        progress_bar(progress, total) as expect,
        closing(Aside()) as helpers,
        closing(source.blocks(tiles, expect)) as blocks,
    ):
        for number, (tile, block) in enumerate(blocks, n_done):
            helpers.wait()
            sink.reached(number)
            writes = [partial(write, part, block[at]) for part, at in tile.parts(CACHED_SIDE)]
            if n_helpers > 1:
                helpers.start(writes, n_helpers)
            else:
                for write_part in writes:
                    write_part()
        helpers.wait()

"""What a kernel hands to the scheduler, and computing its tiles in this process."""

from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from stck.arrays import Floats, Ints
from stck.engine.scheduling.tiles import CACHED_SIDE, Side, Tile, work_of
from stck.engine.scheduling.workers import Workers

# Takes an amount of work, and returns the function that reports shares of it as done.
Expect = Callable[[float], Callable[[float], object]]
Blocks = Generator[tuple[Tile, Floats], None, None]


class PairLoop(Protocol):
    """Packed trajectories, and a loop that compares any two runs of them."""

    side: Side
    lengths: Ints  # each trajectory's number of snapshots

    def diagonal(self, workers: Workers, count: int) -> Floats:
        """Each of the first `count` trajectories against itself."""

    def fill(self, tile: Tile, workers: Workers) -> Floats:
        """Return the tile's raw values."""


class Values(Protocol):
    """What turns raw values into a matrix's entries."""

    @property
    def loop(self) -> PairLoop: ...

    @property
    def needs_diagonal(self) -> bool: ...

    def prepare(self, diagonal: Floats) -> None:
        """Take each trajectory's raw value with itself, if that is needed."""

    def finish(self, tile: Tile, block: Floats) -> Floats:
        """Return the tile's entries. `block` holds its raw values, and may be overwritten."""


@dataclass
class Remembered:
    """The raw values of the last `count` trajectories with themselves, once they are known."""

    count: int = 0
    diagonal: Floats = field(default_factory=lambda: np.empty(0))


class Source:
    """Computes tiles with this process's threads, or its GPU."""

    def __init__(
        self, values: Values, workers: Workers, remembered: Remembered | None = None
    ) -> None:
        self.values, self.workers, self._remembered = values, workers, remembered or Remembered()
        self.side, self.lengths = values.loop.side, values.loop.lengths
        self.preparation = values.needs_diagonal * float(np.square(self.lengths, dtype=float).sum())

    def prepare(self) -> None:
        if self.values.needs_diagonal:
            n, known = len(self.lengths), self._remembered.diagonal
            diagonal = np.append(self.values.loop.diagonal(self.workers, n - len(known)), known)
            self.values.prepare(diagonal)
            self._remembered.diagonal = diagonal[n - self._remembered.count :]

    def blocks(self, tiles: Iterable[Tile], expect: Expect) -> Blocks:
        """Each tile in turn, with what `finish` turns into its entries."""
        lengths = self.lengths.astype(float)
        self.workers.on_progress = expect(self.preparation)
        self.prepare()
        for tile in tiles:
            self.workers.on_progress = expect(work_of(tile, lengths))
            yield tile, self.values.loop.fill(tile, self.workers)

    def finish(self, tile: Tile, block: Floats) -> Floats:
        return self.values.finish(tile, np.ascontiguousarray(block))

    def entries(self, tile: Tile, workers: Workers) -> Floats:
        """One tile from start to finish, after `prepare`."""
        block = self.values.loop.fill(tile, workers)
        for part, place in tile.parts(CACHED_SIDE):
            block[place] = self.values.finish(part, np.ascontiguousarray(block[place]))
        return block

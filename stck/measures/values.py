"""From raw values to what was asked for: normalised kernel values, or distances."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from stck.arrays import Floats, Ints
from stck.engine.convolution import Compressed
from stck.engine.scheduling import PairLoop, Source, Tile
from stck.errors import StckError, listing

# A squared distance below this share of k(P, P) + k(Q, Q) is rounding error, and becomes 0.
ROUNDING = 1e-14
# Within this factor of 1, the product of two values of k(P, P) neither overflows nor underflows.
NORM_RANGE = 1e150
FAILED = "overflowed, returned NaN or raised an exception"


def _as_distances(block: Floats, own: Floats | float) -> Floats:
    """`own` is k(P, P) + k(Q, Q)."""
    squares = np.add(np.multiply(block, -2, out=block), own, out=block)
    squares[squares <= ROUNDING * np.abs(own)] = 0
    return np.sqrt(squares, out=squares)


def _require_finite(block: Floats, rows: np.ndarray, columns: np.ndarray, cause: str) -> None:
    if not (is_finite := np.isfinite(block)).all():
        row, column = np.argwhere(~is_finite)[0]
        raise _not_finite(rows[row], columns[column], cause)


def _not_finite(row: object, column: object, cause: str) -> StckError:
    return StckError(
        f"The kernel is not finite between trajectories {listing([row, column])}: "
        f"its formula {cause}."
    )


@dataclass
class RawValues:
    """The raw values as they are."""

    loop: PairLoop
    needs_diagonal = False

    def prepare(self, diagonal: Floats) -> None:
        pass

    def finish(self, tile: Tile, block: Floats) -> Floats:
        return block


@dataclass
class SpatialCosts(RawValues):
    """Distances that rest on a spatial kernel, whose formula may fail."""

    ids: np.ndarray

    def finish(self, tile: Tile, block: Floats) -> Floats:
        cause = f"scored above 1, {FAILED}"
        _require_finite(block, self.ids[tile.rows], self.ids[tile.columns], cause)
        return block


@dataclass
class LogKernelValues:
    """The normalised kernel, from the logarithms of its raw values."""

    loop: PairLoop
    as_distance: bool
    needs_diagonal = True

    def prepare(self, diagonal: Floats) -> None:
        self._half_own = diagonal / 2

    def finish(self, tile: Tile, block: Floats) -> Floats:
        block -= np.add.outer(self._half_own[tile.rows], self._half_own[tile.columns])
        np.exp(np.minimum(block, 0, out=block), out=block)
        return _as_distances(block, 2.0) if self.as_distance else block


@dataclass
class KernelValues:
    """The kernel that is `loop`'s sums times `scale`, over the number of pairs of snapshots."""

    loop: PairLoop
    scale: float
    ids: np.ndarray
    negligible_norms: Floats | float
    normalize: bool
    is_definite: bool
    as_distance: bool

    @property
    def needs_diagonal(self) -> bool:
        return self.normalize or self.as_distance or isinstance(self.loop, Compressed)

    def prepare(self, diagonal: Floats) -> None:
        self._sums = diagonal
        self.own = self._own(diagonal, self.loop.lengths, self.ids, self.negligible_norms)

    def finish(self, tile: Tile, block: Floats) -> Floats:
        rows, columns = tile
        sums = self._sums[rows] if self.normalize else None
        block = self._scaled(block, self.ids[rows], self.loop.lengths[rows], sums, columns)
        if not self.as_distance:
            return block
        own = 2.0 if self.normalize else np.add.outer(self.own[rows], self.own[columns])
        return _as_distances(block, own)

    def across(self, other: Self, rows: Ints, columns: Ints, block: Floats) -> Floats:
        """Normalised distances, from the sums of each of `rows` with its `columns` of another."""
        norms = self._sums[rows, None] * other._sums[columns]
        block /= np.sqrt(norms, out=norms)
        return _as_distances(block.clip(-1, 1, out=block), 2.0)

    def of_another(self, name: str, length: int, sums: Floats, with_itself: float) -> Floats:
        """The row of a trajectory that is not packed, from its sums with those that are."""
        ids, lengths, own = np.array([name]), np.array([length]), np.array([with_itself])
        self._own(own, lengths, ids, 0.0)
        return self._scaled(sums[None], ids, lengths, own, slice(None))[0]

    def _own(
        self, sums: Floats, lengths: Ints, ids: np.ndarray, negligible: Floats | float
    ) -> Floats:
        """Each k(P, P) before normalising, once it is checked."""
        if not (is_finite := abs(sums) < NORM_RANGE).all():
            raise _not_finite(culprit := ids[is_finite.argmin()], culprit, FAILED)
        own = sums / np.square(lengths, dtype=float) * self.scale
        if self.normalize and (is_zero := own <= np.maximum(negligible, 1 / NORM_RANGE)).any():
            raise StckError(
                f"Trajectory {listing(ids[is_zero])} has a norm of zero under this kernel, so "
                "it cannot be normalised; remove it, or use normalize=False."
            )
        return own

    def _scaled(
        self, block: Floats, ids: np.ndarray, lengths: Ints, sums: Any, columns: slice
    ) -> Floats:
        """The kernel's values. `ids`, `lengths` and the `sums` with themselves are the rows'."""
        _require_finite(block, ids, self.ids[columns], FAILED)
        if not self.normalize:
            block /= np.outer(lengths.astype(float), self.loop.lengths[columns])
            return np.multiply(block, self.scale, out=block)
        # One root of the product makes equal trajectories score exactly 1.
        norms = sums[:, None] * self._sums[columns]
        block /= np.sqrt(norms, out=norms)
        return block.clip(-1, 1, out=block) if self.is_definite else block


def own_values(source: Source) -> Floats:
    """Each trajectory's value with itself, for a true kernel that has been prepared."""
    values = source.values
    if not isinstance(values, KernelValues) or values.normalize:
        return np.ones(len(source.lengths))
    if not values.needs_diagonal:
        values.prepare(values.loop.diagonal(source.workers, len(source.lengths)))
    return values.own.copy()

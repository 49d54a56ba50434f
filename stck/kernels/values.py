"""From raw kernel values to what was asked for: normalised values, or distances."""

from dataclasses import dataclass

import numpy as np

from stck.arrays import Floats, Ints
from stck.engine.convolution import Convolution
from stck.engine.tiles import Tile
from stck.engine.workers import Workers
from stck.errors import StckError, listing

# A squared distance below this share of k(P, P) + k(Q, Q) is rounding error, and becomes 0.
ROUNDING = 1e-14
# Within this factor of 1, the product of two values of k(P, P) neither overflows nor underflows.
NORM_RANGE = 1e150


@dataclass
class KernelValues:
    """Fills tiles from a raw kernel, which is `raw` times `scale`."""

    raw: Convolution
    scale: float
    ids: np.ndarray
    negligible_norms: Floats | float
    normalize: bool
    is_definite: bool
    as_distance: bool

    @property
    def lengths(self) -> Ints:
        return self.raw.lengths

    def prepare(self, workers: Workers) -> None:
        if not (self.normalize or self.as_distance):
            return
        self._own = self.raw.diagonal(workers)
        if not (is_finite := abs(self._own) < NORM_RANGE).all():
            raise self._not_finite(is_finite.argmin(), is_finite.argmin())
        is_zero = self._own * self.scale <= np.maximum(self.negligible_norms, 1 / NORM_RANGE)
        if self.normalize and is_zero.any():
            raise StckError(
                f"Trajectory {listing(self.ids[is_zero])} has a norm of zero under this kernel, so "
                "it cannot be normalised; remove it, or use normalize=False."
            )

    def fill(self, tile: Tile, workers: Workers) -> Floats:
        block = self.raw.fill(tile, workers)
        if not (is_finite := np.isfinite(block)).all():
            row, column = np.argwhere(~is_finite)[0]
            raise self._not_finite(tile.rows.start + row, tile.columns.start + column)
        if self.normalize:
            # One root of the product makes equal trajectories score exactly 1.
            block /= np.sqrt(np.outer(self._own[tile.rows], self._own[tile.columns]))
            if self.is_definite:
                block.clip(-1, 1, out=block)
        else:
            block *= self.scale
        if not self.as_distance:
            return block
        own: Floats | float = 2.0
        if not self.normalize:
            own = self.scale * np.add.outer(self._own[tile.rows], self._own[tile.columns])
        squares = own - 2 * block
        squares[squares <= ROUNDING * np.abs(own)] = 0
        return np.sqrt(squares, out=squares)

    def _not_finite(self, row: np.intp, column: np.intp) -> StckError:
        return StckError(
            f"The kernel is not finite between trajectories {listing(self.ids[[row, column]])}: "
            "its formula overflowed, returned NaN or raised an exception."
        )

"""Finding the pairs of snapshots that are too far apart to add anything to a sum."""

import math
from typing import Any

import numpy as np

from stck.arrays import Floats, Ints
from stck.engine.simd.compiler import Function, borrowing
from stck.engine.simd.fields import viewer
from stck.engine.simd.formula import Formula
from stck.engine.simd.lanes import max_lanes, min_lanes, where, zero_like

# With fewer rows than this, looking costs more than it could save.
MIN_ROWS = 32
# Rounding never decides whether a pair counts.
MARGIN = 1 + 1e-3


@borrowing
def _first_above(time_fields: Floats, start: int, stop: int, time: float) -> int:
    """Bisection without a branch to mispredict."""
    count = stop - start
    while count > 1:
        half = count >> 1
        start += half * (time_fields[0, 0, start + half - 1] <= time)
        count -= half
    return start + int(time_fields[0, 0, start] <= time)


def rows_in_time(temporal: Formula) -> Function:
    """The compiled (time_fields, start, stop, s) -> the run of those rows near the times `s`."""
    cutoff = temporal.cutoff * MARGIN

    def every_row(time_fields: Floats, start: int, stop: int, s: Any) -> tuple[int, int]:
        return start, stop

    def near_rows(time_fields: Floats, start: int, stop: int, s: Any) -> tuple[int, int]:
        if stop - start < MIN_ROWS:
            return start, stop
        return (
            _first_above(time_fields, start, stop, min_lanes(s[0]) - cutoff),
            _first_above(time_fields, start, stop, max_lanes(s[0]) + cutoff),
        )

    return borrowing(every_row if cutoff == math.inf else near_rows)


def boxes_of(spatial: Formula, fields: Floats, offsets: Ints) -> Floats:
    """Each trajectory's lowest and highest fields in turn; none if all lie within the cutoff."""
    if spatial.cutoff < math.inf and np.hypot.reduce(np.ptp(fields, 2), 1).max() > spatial.cutoff:
        used = fields[..., : offsets[-1]]
        sides = [end.reduceat(used, offsets[:-1], axis=2) for end in (np.minimum, np.maximum)]
        return np.stack(sides, axis=3).reshape(*fields.shape[:2], -1)
    return np.empty((0, 0, 0), fields.dtype)


def lanes_in_space(spatial: Formula, real: type) -> Function:
    """The compiled (boxes, group, row, b, weight) -> weight, 0 where past the cutoff; any near."""
    squared_cutoff, side = (spatial.cutoff * MARGIN) ** 2, viewer(None, 1, real)

    def every_lane(boxes: Floats, group: int, row: int, b: Any, weight: Any) -> tuple[Any, bool]:
        return weight, True

    def near_lanes(boxes: Floats, group: int, row: int, b: Any, weight: Any) -> tuple[Any, bool]:
        if not len(boxes):
            return weight, True
        low, high = side(boxes, group, 2 * row), side(boxes, group, 2 * row + 1)
        square = zero_like(weight)
        for axis in range(len(b)):
            gap = b[axis] - min(max(b[axis], low[axis]), high[axis])
            square += gap * gap
        # Each lane decides for itself, so that no sum depends on the lanes beside it.
        return where(squared_cutoff < square, 0.0, weight), min_lanes(square) <= squared_cutoff

    return borrowing(every_lane if squared_cutoff == math.inf else near_lanes)

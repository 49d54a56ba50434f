"""The ways to fill an alignment table, one cell at a time, and the band that each may keep to.

A local formula scores a pair of snapshots as factor * 2 ** -exponent. `ALL_PATHS` adds up the
product of the scores along every path, and `QUICK_PATHS` does so at half the cost where it can
vouch for the result. `BEST_PATH` finds the path whose exponents add up least.
Like formulas, these functions run on vectors of lanes and on the GPU.
"""

import math
from dataclasses import dataclass
from typing import Any

from stck.engine.simd.compiler import Function, inline
from stck.engine.simd.formula import Formula
from stck.engine.simd.lane_math import LOG2_E, decay, exponent_of, mantissa_of, scaled
from stck.engine.simd.lanes import where

# A cell of `ALL_PATHS` is a mantissa and its own exponent, so that no length or distance overflows.
# Rescaling whole rows would lose the tiny cells through which the best paths may later run.
NOTHING = -1e300  # the exponent of 0
FARTHEST = 1e280  # keeps every sum of real exponents above NOTHING

# A cell (i, j) of `QUICK_PATHS` is one float: START * DAMPING ** (i + j) times the sum. The three
# steps then weigh 1 together, so no cell exceeds START and no error grows on its way to the end.
DAMPING, START = math.sqrt(2) - 1, 2.0**1000
# Scores stop at 2**-900 and cells at FLOOR, which spoils no digit of a result above TRUSTED.
FLOOR, TRUSTED = 2.0**-50, START * 2.0**-800


@dataclass(frozen=True)
class Recurrence:
    step: Function  # (factor, exponent, diagonal, above, left) -> cell
    confine: Function  # (factor, exponent, j - i, lowest j - i, highest) -> factor, exponent
    finish: Function  # (last cell, n + m) -> value
    origin: tuple[float, ...]  # the cell before the first
    blank: tuple[float, ...]  # a cell that no path reaches
    band_stretches: bool  # whether the band widens by the difference in length
    with_itself: float | None = None  # the value of a trajectory with itself, if it is known
    fallback: "Recurrence | None" = None  # for the pairs whose value is NaN


def _add_paths(factor: Any, exponent: Any, diagonal: Any, above: Any, left: Any) -> Any:
    """With g the local score, g / (2 - g) times the sum of the three cells."""
    exponent = min(exponent, FARTHEST)
    shift = 0.0 - math.floor(exponent)
    score = factor * decay(exponent + shift)
    score = score / (2.0 - scaled(score, shift))
    top = max(max(diagonal[1], above[1]), left[1])
    # In this order, swapping the two trajectories changes no bit.
    sides = scaled(above[0], above[1] - top) + scaled(left[0], left[1] - top)
    value = score * (sides + scaled(diagonal[0], diagonal[1] - top))
    return mantissa_of(value), where(score == 0.0, NOTHING, top + shift + exponent_of(value))


def _taper(factor: Any, exponent: Any, offset: Any, low: Any, high: Any) -> Any:
    """The Toeplitz weight, which reaches 0 just outside the band."""
    return factor * (max(high + 1 - abs(offset), 0) * (1.0 / (high + 1))), exponent


def _logarithm(cell: Any, size: Any) -> Any:
    return math.log(cell[0]) + cell[1] / LOG2_E if cell[1] > NOTHING / 2 else -math.inf


def _add_damped_paths(factor: Any, exponent: Any, diagonal: Any, above: Any, left: Any) -> Any:
    score = factor * decay(exponent)
    score = score / (2.0 / DAMPING - score * (1.0 / DAMPING))
    return (max(score * (above[0] + left[0] + DAMPING * diagonal[0]), FLOOR),)


def _undamped_logarithm(cell: Any, size: Any) -> Any:
    value = math.log(max(cell[0], TRUSTED) / START) - size * math.log(DAMPING)
    return value if cell[0] > TRUSTED else math.nan


def _best_path(factor: Any, exponent: Any, diagonal: Any, above: Any, left: Any) -> Any:
    return (min(min(diagonal[0], above[0]), left[0]) + exponent,)


def _wall(factor: Any, exponent: Any, offset: Any, low: Any, high: Any) -> Any:
    return factor, where(offset < low, math.inf, where(high < offset, math.inf, exponent))


def _root(cell: Any, size: Any) -> Any:
    return math.sqrt(cell[0])


ALL_PATHS = Recurrence(_add_paths, _taper, _logarithm, (1.0, 0.0), (1.0, NOTHING), False)
QUICK_PATHS = Recurrence(
    _add_damped_paths, _taper, _undamped_logarithm, (START,), (0.0,), False, fallback=ALL_PATHS
)
BEST_PATH = Recurrence(_best_path, _wall, _root, (0.0,), (math.inf,), True, 0.0)


def _anywhere(factor: Any, exponent: Any, offset: Any, low: Any, high: Any) -> Any:
    return factor, exponent


def next_cell(local: Formula, recurrence: Recurrence, is_banded: bool) -> Function:
    """The compiled function that gives the cell of snapshots `a` and `b` from its neighbours."""
    score, step = inline(local.function), inline(recurrence.step)
    confine = inline(recurrence.confine if is_banded else _anywhere)

    @inline
    def cell(a: Any, b: Any, offset: Any, band: Any, diagonal: Any, above: Any, left: Any) -> Any:
        factor, exponent = score(a, b)
        factor, exponent = confine(factor, exponent, offset, band[0], band[1])
        return step(factor, exponent, diagonal, above, left)

    return cell


@inline
def band_of(n: Any, m: Any, radius: Any, stretch: Any) -> Any:
    """The lowest and highest j - i that a path may visit, in a table of n rows and m columns."""
    return 0 - radius - stretch * max(n - m, 0), radius + stretch * max(m - n, 0)

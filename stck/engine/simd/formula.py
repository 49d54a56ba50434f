"""What a kernel hands to the engine: a formula for two snapshots, and the fields that it reads."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numba
import numpy as np

from stck.arrays import Floats
from stck.engine.simd.compiler import OPTIONS, Function, inline
from stck.engine.simd.lane_by_lane import lane_by_lane
from stck.engine.simd.lane_math import decay
from stck.engine.simd.unrolling import unrolled
from stck.memory import require_memory

# At least the widest load, so that one which starts at the last snapshot stays inside the array.
PADDING = 32
# Fields are counted in kernel widths. Beyond this many, float32 would round them too coarsely.
LARGEST_SINGLE = 256.0


@dataclass(frozen=True)
class Formula:
    """`function(a, b)` returns (factor, exponent), meaning factor * 2 ** -exponent.

    `a[k]` and `b[k]` are field k of the two snapshots. Either may be a vector of `Lanes`, so the
    function chooses with `where` and never branches on them. Keeping the exponent apart lets a
    spatial and a temporal kernel share one exponential. `width` is the number of fields, or None
    to leave it open until run time. A formula with jumps or with cancelling terms `needs_double`,
    even where single precision was asked for. Once the fields are further apart than `cutoff`, the
    value is 0, or where `decay` stops.
    """

    function: Function
    width: int | None
    is_builtin: bool = True
    needs_double: bool = False
    is_unrolled: bool = False  # see unrolling.py
    cutoff: float = math.inf


class Term(NamedTuple):
    """One formula, summed over groups: weights[g, 0, i] * weights[g, 0, j] * formula(i, j)."""

    formula: Formula
    fields: Floats
    weights: Floats


def precision_of(term: Term, temporal: Formula, time_fields: Floats, wanted: type) -> type:
    """float64, unless float32 is wanted and the term can bear it."""
    formulas, arrays = (term.formula, temporal), (term.fields, term.weights, time_fields)
    is_rough = wanted is np.float32 and not any(formula.needs_double for formula in formulas)
    if is_rough and all(max(-array.min(), array.max()) <= LARGEST_SINGLE for array in arrays):
        return np.float32
    return np.float64


def pack(groups: Sequence[Floats]) -> Floats:
    """Stack (fields, snapshots) arrays into one padded (groups, fields, snapshots) array."""
    width, n_snapshots = groups[0].shape
    # An odd number of cache lines per field keeps the fields in different cache sets.
    lines = -(-(n_snapshots + PADDING) // 8) | 1
    what = f"{len(groups) * width:,} numbers for each of {n_snapshots:,} snapshots"
    require_memory(64 * len(groups) * width * lines, f"Keeping {what}", "resample the trajectories")
    packed = np.empty((len(groups), width, 8 * lines))
    for slot, fields in zip(packed, groups, strict=True):
        slot[:, :n_snapshots] = fields
        slot[:, n_snapshots:] = fields[:, -1:]
    return packed


def product(spatial: Formula, temporal: Formula, on_cpu: bool = True) -> Function:
    """The compiled function (a, b, t, s) -> spatial(a, b) * temporal(t, s)."""
    in_space = (unrolled if spatial.is_unrolled and on_cpu else inline)(spatial.function)
    in_time = inline(temporal.function)

    @inline
    def similarity(a: Any, b: Any, t: Any, s: Any) -> Any:
        space_factor, space_exponent = in_space(a, b)
        time_factor, time_exponent = in_time(t, s)
        return space_factor * time_factor * decay(space_exponent + time_exponent)

    return similarity


@cache
def user_formula(function: Function, width: int, n_parameters: int, unpack: bool) -> Formula:
    """Wrap a user's scalar function. Its code may change at any time, so it is never cached."""
    scalar = numba.njit(forceinline=True, boundscheck=True, **OPTIONS)(
        getattr(function, "py_func", function)
    )
    apply = lane_by_lane(scalar, width, n_parameters, unpack)

    def formula(a: Any, b: Any) -> Any:
        return apply(a, b), 0.0

    return Formula(formula, width + n_parameters, is_builtin=False, needs_double=True)

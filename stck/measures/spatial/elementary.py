"""Kernels between two points."""

import math
from typing import Any

from stck.arrays import Floats
from stck.engine.simd import LARGEST_EXPONENT, LOG2_E, Formula, Function, inline, where, zero_like

WITH_WIDTH = ("rbf", "laplacian")
ELEMENTARY = (*WITH_WIDTH, "linear", "dirac")
# Up to here a formula is unrolled for its number of dimensions, with every field in a register.
MAX_UNROLLED = 12
# A Gaussian falls to one half this many sigmas from its centre.
HALVING_SIGMAS = math.sqrt(2 / LOG2_E)


@inline
def squared_gap(a: Any, b: Any, first_field: int) -> Any:
    total = zero_like(b[0])
    for axis in range(first_field, len(a)):
        gap = a[axis] - b[axis]
        total += gap * gap
    return total


def _rbf(a: Any, b: Any) -> Any:
    return 1.0, squared_gap(a, b, 0)


def _laplacian(a: Any, b: Any) -> Any:
    return 1.0, math.sqrt(squared_gap(a, b, 0))


def dot(a: Any, b: Any) -> Any:
    total = zero_like(b[0])
    for axis in range(len(a)):
        total += a[axis] * b[axis]
    return total, 0.0


def _dirac(a: Any, b: Any) -> Any:
    same = where(a[0] == b[0], 1.0, 0.0)
    for axis in range(1, len(a)):
        same = where(a[axis] == b[axis], same, 0.0)
    return same, 0.0


def _formula(function: Function, dims: int) -> Formula:
    width = dims if dims <= MAX_UNROLLED else None
    cutoff = {_rbf: math.sqrt(LARGEST_EXPONENT), _laplacian: LARGEST_EXPONENT, _dirac: 0.0}
    needs_double = function in (dot, _dirac)
    return Formula(
        function, width, needs_double=needs_double, cutoff=cutoff.get(function, math.inf)
    )


def squared_distance(dims: int) -> Formula:
    """The formula whose exponent is the squared distance."""
    return _formula(_rbf, dims)


def describe_points(name: str, points: Floats, sigma: float) -> tuple[Formula, Floats]:
    """The formula, and the (dims, snapshots) points in the unit that it expects."""
    function, scale = {
        "rbf": (_rbf, 1 / (HALVING_SIGMAS * sigma)),
        "laplacian": (_laplacian, LOG2_E / sigma),
        "linear": (dot, 1.0),
        "dirac": (_dirac, 1.0),
    }[name]
    return _formula(function, len(points)), points * scale

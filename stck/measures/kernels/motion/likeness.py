"""How alike two pieces are in one group: by place, heading and features."""

from functools import cache
from typing import Any

import numpy as np

from stck.arrays import Floats
from stck.engine.simd import Formula, inline, part_of, rsqrt_sqrt
from stck.measures.spatial.elementary import squared_gap

# Steps are averaged over about this share of the trajectory before they give a heading.
SMOOTHING = 1 / 16


def _heavy_tail(a: Any, b: Any) -> Any:
    """A mixture of Gaussians of all widths, which tells lanes apart and still ranks far routes.

    The constant lets headings count at any distance.
    """
    return 0.25 + rsqrt_sqrt(1.0 + 4096.0 * squared_gap(a, b, 0)), 0.0


def heavy_tail(dims: int) -> Formula:
    """For places in units of sigma."""
    return Formula(_heavy_tail, dims)


@cache
def times_gaussian(formula: Formula, n_own: int, n_more: int) -> Formula:
    """The formula of the first `n_own` fields, times a Gaussian of the `n_more` that follow."""
    of_own = inline(formula.function)

    def product(a: Any, b: Any) -> Any:
        factor, exponent = of_own(part_of(a, 0, n_own), part_of(b, 0, n_own))
        return factor, exponent + squared_gap(a, b, n_own)

    return Formula(product, n_own + n_more)


def smoothed(steps: Floats) -> Floats:
    """Along the last axis, which holds a trajectory's pieces."""
    from scipy.ndimage import gaussian_filter1d

    return np.asarray(gaussian_filter1d(steps, SMOOTHING * steps.shape[-1], mode="nearest"))


def heading_fields(steps: Floats, slow_step: float, is_directed: bool) -> Floats:
    """Of (dims, pieces) steps. One well below `slow_step` has hardly a heading."""
    lengths = np.linalg.norm(steps, axis=0)
    fields = headings = steps / np.hypot(lengths, slow_step)
    if not is_directed:
        # The products of two coordinates are the same both ways. In a plane they double the angle.
        u, v = np.triu_indices(len(steps))
        units = np.divide(steps, lengths, out=np.zeros(steps.shape), where=lengths > 0)
        fields = 2 * headings[u] * units[v]
        fields[u == v] = (fields[u == v] - fields[u == v].mean(axis=0)) / np.sqrt(2)
    return fields

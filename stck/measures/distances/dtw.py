"""Dynamic time warping, on positions or on a spatial kernel."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from sklearn.base import clone

from stck.arrays import Floats, corners
from stck.engine.alignment import BEST_PATH
from stck.engine.scheduling import Values
from stck.engine.simd import Formula, Function, Term, decay, inline, pack, part_of, where, zero_like
from stck.errors import StckError, require_count
from stck.measures.base import Request, require_single_objects
from stck.measures.spatial import SpatialKernel
from stck.measures.spatial.elementary import squared_distance
from stck.measures.transformers import Distance
from stck.measures.values import RawValues, SpatialCosts
from stck.trajectories.schema import Sampling
from stck.trajectories.snapshots import Snapshots

# Smaller costs are rounding error. Left in, their root would keep equal plays 1e-6 apart.
ROUNDING = 1e-12
# The cost of a score above 1 or of NaN. The best path takes it, and its root is then NaN.
POISON = -1e200

Shapes = tuple[tuple[Formula, int, int], ...]  # each term's formula, groups and fields per group


def _sum_of_terms(shapes: Shapes, start: int = 0) -> Function:
    """The compiled sum over terms, where each group's weight follows its fields."""
    if not shapes:
        return inline(lambda a, b: zero_like(b[0]))
    formula, n_groups, width = shapes[0]
    stop = start + n_groups * (width + 1)
    term, rest = inline(formula.function), _sum_of_terms(shapes[1:], stop)

    @inline
    def add_term(a: Any, b: Any) -> Any:
        total = rest(a, b)
        for first in range(start, stop, width + 1):
            factor, exponent = term(part_of(a, first, width), part_of(b, first, width))
            total += a[first + width] * b[first + width] * factor * decay(exponent)
        return total

    return add_term


@cache
def _spatial_cost(shapes: Shapes, n_groups: int) -> Formula:
    total, share = _sum_of_terms(shapes), 2 / n_groups

    def cost(a: Any, b: Any) -> Any:
        value = 2.0 - share * total(a, b)
        return 1.0, where(
            abs(value) < ROUNDING, 0.0, where(max(value, 0.0) == value, value, POISON)
        )

    return Formula(cost, None, all(formula.is_builtin for formula, _, _ in shapes))


def describe_cost(terms: Sequence[Term], n_groups: int) -> tuple[Formula, Floats]:
    """2 - 2 k as one formula, and all the terms' packed fields as one group."""
    shapes = tuple((term.formula, *term.fields.shape[:2]) for term in terms)
    groups = [group for term in terms for group in zip(term.fields, term.weights, strict=True)]
    return _spatial_cost(shapes, n_groups), np.vstack([p for group in groups for p in group])[None]


class DTW(Distance):
    """Dynamic time warping: the root of the least sum of costs along an alignment.

    Parameters
    ----------
    spatial : SpatialKernel, default=None
        With a kernel k from `stck.spatial`, the cost of two snapshots is ``2 - 2 k``. None means
        the squared distance between single objects, as in tslearn and dtaidistance.
    band : int, default=None
        Align only snapshots whose indices differ by at most this, plus the difference in length.
        It is tslearn's ``sakoe_chiba_radius``.
    sampling : {"auto", "frames", "time", "distance"}, default="auto"
        Whether to use the frames as given, or to resample evenly in time or by distance.
        "auto" is as for `STCK`.

    Attributes
    ----------
    spatial_ : SpatialKernel or None
        The fitted copy.
    schema_ : Schema
        The space, groups, units, map and sampling that later input is held to.
    trajectories_ : Trajectories
        The training set.

    See Also
    --------
    stck.distances : The matrix of a distance.
    stck.GAK : A kernel over all alignments.

    Examples
    --------
    >>> import stck
    >>> stck.distances([[0, 0, 1, 2]], [[0, 1, 5]], stck.DTW()).item()
    3.0
    """

    name = "dtw"
    _stored = (*Distance._stored, "spatial_")

    def __init__(
        self,
        spatial: SpatialKernel | None = None,
        band: int | None = None,
        sampling: Sampling = "auto",
    ) -> None:
        self.spatial = spatial
        self.band = band
        self.sampling = sampling

    def _fit(self, snapshots: Snapshots) -> None:
        if self.band is not None:
            require_count("band", self.band)
        self.spatial_ = None
        if self.spatial is None:
            require_single_objects(self, snapshots)
            return
        if not isinstance(self.spatial, SpatialKernel):
            raise StckError(
                "spatial must be None or a kernel such as stck.spatial.Distribution(), "
                f"not {self.spatial!r}."
            )
        if getattr(self.spatial, "elementary", None) == "linear":
            raise StckError(
                "DTW's cost 2 - 2 k needs a kernel that scores equal snapshots 1, which the "
                "elementary kernel 'linear' does not; use 'rbf'."
            )
        self.spatial_ = clone(self.spatial).fit(snapshots)
        self.spatial_.check_training_set(snapshots)

    def _keys(self, snapshots: Snapshots) -> list[Floats]:
        """An alignment pairs the starts and the ends, and matches each extreme to some point."""
        if self.spatial_ is not None:
            return []
        require_single_objects(self, snapshots)
        points, offsets = snapshots.centred(), snapshots.layout.offsets
        ends = np.hstack([points[offsets[:-1]], points[offsets[1:] - 1]])
        return [ends, *corners(points, offsets)]

    def _pack(self, snapshots: Snapshots, request: Request) -> Values:
        layout = snapshots.layout
        if self.spatial_ is None:
            points = require_single_objects(self, snapshots).T
            local, fields = squared_distance(len(points)), pack([points])
        else:
            local, fields = describe_cost(*self.spatial_.terms(snapshots))
        request.backend.require_support(self, [local])
        radius = None if self.band is None else int(self.band)
        loop = request.backend.alignment(local, BEST_PATH, fields, np.array(layout.offsets), radius)
        return RawValues(loop) if self.spatial_ is None else SpatialCosts(loop, layout.ids)

"""The Bhattacharyya coefficient of Gaussians fitted to each group."""

import math
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from stck.arrays import Floats
from stck.engine.simd import LOG2_E, Formula, compiled, inline, rsqrt, scratch_like, zero_like
from stck.errors import StckError, is_auto, listing, require_positive
from stck.limits import MAX_COVARIANCE_DIMENSIONS, require_within
from stck.measures.base import require_coordinates
from stck.measures.spatial.base import Description, SpatialKernel
from stck.measures.spatial.elementary import MAX_UNROLLED, describe_points
from stck.measures.spatial.moments import centroids, mean_spacing, sample_covariances
from stck.memory import require_memory
from stck.trajectories.snapshots import Members, Snapshots

# Both formulas return 1 / sqrt(det(S1 + S2)) and d' inv(S1 + S2) d. The fields are the mean, and
# then the covariance's upper triangle row by row.


def _overlap_in_plane(a: Any, b: Any) -> Any:
    dx, dy = a[0] - b[0], a[1] - b[1]
    xx, xy, yy = a[2] + b[2], a[3] + b[3], a[4] + b[4]
    scale = rsqrt(xx * yy - xy * xy)
    shear = xy * dy
    return scale, ((yy * dx - (shear + shear)) * dx + xx * dy * dy) * (scale * scale)


def _overlap(a: Any, b: Any) -> Any:
    """Cholesky elimination, one axis at a time."""
    dims = int(math.sqrt(2.0 * len(a) + 2.25) - 1.5)
    rest = scratch_like(b)
    for field in range(dims):
        rest[field] = a[field] - b[field]
    for field in range(dims, len(a)):
        rest[field] = a[field] + b[field]
    scale, mahalanobis = zero_like(b[0]) + 1.0, zero_like(b[0])
    for axis in range(dims):
        row = _row_start(axis, dims)
        root = rsqrt(rest[row + axis])
        whitened = rest[axis] * root
        scale *= root
        mahalanobis += whitened * whitened
        for u in range(axis + 1, dims):
            multiple = rest[row + u] * (root * root)
            rest[u] = rest[u] - multiple * rest[axis]
            for v in range(u, dims):
                field = _row_start(u, dims) + v
                rest[field] = rest[field] - multiple * rest[row + v]
    return scale, mahalanobis


@inline
def _row_start(u: int, dims: int) -> int:
    """Entry (u, v) of the covariance is this field plus v."""
    return dims * (u + 1) - (u * (u + 1) >> 1)


def _floor_eigenvalues(covariances: Floats) -> tuple[Floats, Floats]:
    """Raise eigenvalues below 1 to 1. Return the matrices, and each determinant ** (1 / 4)."""
    if len(covariances) == 2:
        return covariances, _floor_in_plane(covariances)
    values, vectors = np.linalg.eigh(covariances.T)
    values = np.maximum(values, 1)
    floored = (vectors * values[:, None]) @ vectors.transpose(0, 2, 1)
    return floored.T, np.prod(values**0.25, axis=1)


@compiled
def _floor_in_plane(covariances: Floats) -> Floats:
    """In place, by a closed form that spares one LAPACK call per snapshot."""
    roots = np.empty(covariances.shape[2])
    for i in range(len(roots)):
        xx, xy, yy = covariances[0, 0, i], covariances[0, 1, i], covariances[1, 1, i]
        middle, lean = (xx + yy) / 2, (xx - yy) / 2
        radius = math.sqrt(lean * lean + xy * xy)
        large, small = max(middle + radius, 1.0), max(middle - radius, 1.0)
        kept = (large - small) / (2 * radius) if radius > 0 else 0.0
        covariances[0, 0, i] = (large + small) / 2 + kept * lean
        covariances[1, 1, i] = (large + small) / 2 - kept * lean
        covariances[0, 1, i] = covariances[1, 0, i] = kept * xy
        roots[i] = math.sqrt(math.sqrt(large * small))
    return roots


class Distribution(SpatialKernel):
    """The overlap of Gaussians fitted to each group's members, averaged over the groups.

    It compares a group's place and shape, whichever member stands where [1]_. For a group of one it
    is an RBF kernel.

    Parameters
    ----------
    sigma_min : float, "auto" or dict, default="auto"
        A distance that sets the least spread of a Gaussian. "auto" is the mean distance between two
        members of the group. A dict gives a number or "auto" for every group.
    shrinkage : float, default=0.1
        How far each covariance is moved towards a sphere. It is above 0 and at most 1.

    Attributes
    ----------
    sigma_min_ : dict
        Each group's `sigma_min`.

    See Also
    --------
    stck.spatial.Centroid : Compares the groups' places alone.
    stck.STCK : The kernel on trajectories that uses it by default.

    Notes
    -----
    With d the difference of the means and S = (S1 + S2) / 2, a group's term is::

        det(S1)^(1/4) det(S2)^(1/4) / det(S)^(1/2) * exp(-d' inv(S) d / 8)

    Each sample covariance C is first shrunk to::

        (1 - shrinkage) C + shrinkage * trace(C) / dims * I

    Its eigenvalues are then raised to at least ``shrinkage * sigma_min²``.

    References
    ----------
    .. [1] K. Knauf, D. Memmert and U. Brefeld, "Spatio-temporal convolution kernels",
       section 3.4.

    Examples
    --------
    >>> import stck
    >>> pair = [[[0, 0], [0, 2]], [[1, 0], [1, 2]]]  # two frames of two objects, 2 apart
    >>> stck.STCK(stck.spatial.Distribution()).fit([pair]).spatial_.sigma_min_
    {'all': 2.0}
    """

    positive_semidefinite = shift_invariant = True
    _stored = ("sigma_min_",)

    def __init__(
        self, sigma_min: float | str | Mapping[Any, float | str] = "auto", shrinkage: float = 0.1
    ) -> None:
        self.sigma_min = sigma_min
        self.shrinkage = shrinkage

    def fit(self, snapshots: Snapshots) -> Self:
        require_coordinates(self, snapshots)
        if require_positive("shrinkage", self.shrinkage) > 1:
            raise StckError(f"shrinkage must be at most 1, not {self.shrinkage!r}.")
        groups = snapshots.layout.groups.names
        if isinstance(self.sigma_min, Mapping):
            given = {str(group): value for group, value in self.sigma_min.items()}
            if set(given) != set(groups):
                raise StckError(
                    f"sigma_min is given for {listing(given)}, "
                    f"but the groups are {listing(groups)}; give each a number or 'auto'."
                )
        else:
            given = dict.fromkeys(groups, self.sigma_min)
        widths = {
            group: snapshots.given_width("sigma_min", value)
            for group, value in given.items()
            if not is_auto(value)
        }
        if len(widths) < len(groups):
            widths = self._with_auto_widths(widths, snapshots)
        self.sigma_min_ = {group: widths[group] for group in groups}
        return self

    def _with_auto_widths(self, given: dict[str, float], snapshots: Snapshots) -> dict[str, float]:
        groups = snapshots.inlier_groups()
        widths, larger = dict(given), []
        for group in groups:
            if not group.is_lone and (spacing := mean_spacing(group.positions, group.offsets)):
                widths.setdefault(group.name, spacing)
                larger.append(group)
        for group in groups:
            if group.name not in widths:
                nearest = _nearest_group(group, larger, snapshots.origin)
                widths[group.name] = (
                    snapshots.auto_sigma / self._rbf_ratio() if nearest is None else widths[nearest]
                )
        return widths

    def _rbf_ratio(self) -> float:
        """A group of one gets an RBF whose sigma is this many times `sigma_min`."""
        return 2 * math.sqrt(self.shrinkage)

    def describe(self, members: Members, snapshots: Snapshots) -> Description:
        sigma_min = self.sigma_min_[members.name]
        means = centroids(members, snapshots.origin)
        if members.is_lone:
            return Description(*describe_points("rbf", means, self._rbf_ratio() * sigma_min))
        # In units of the floor, determinants neither underflow nor depend on the data's scale.
        dims, unit = len(means), math.sqrt(self.shrinkage) * sigma_min
        require_within(
            "dimensions in a group's covariance", dims, MAX_COVARIANCE_DIMENSIONS, "use Centroid"
        )
        require_memory(
            32 * dims * means.size,
            f"The covariances of {members.name!r}",
            "resample, or use Centroid",
        )
        covariances = sample_covariances(
            members.positions, members.offsets, snapshots.origin, means
        )
        covariances *= 1 / unit / unit
        spread = self.shrinkage * np.trace(covariances) / dims
        covariances *= 1 - self.shrinkage
        for axis in range(dims):
            covariances[axis, axis] += spread
        covariances, roots = _floor_eigenvalues(covariances)
        fields = np.vstack(
            [means * (math.sqrt(LOG2_E / 4) / unit), *(covariances[u, u:] for u in range(dims))]
        )
        function = _overlap_in_plane if dims == 2 else _overlap
        formula = Formula(function, len(fields), is_unrolled=2 < dims <= MAX_UNROLLED)
        return Description(formula, fields, 2 ** (dims / 4) * roots)


def _nearest_group(lone: Members, candidates: list[Members], origin: Floats) -> str | None:
    """The candidate whose centroid is on average nearest, over the snapshots that hold both."""
    distances = {}
    for other in candidates:
        if (is_shared := lone.is_present & other.is_present).any():
            here, there = (centroids(g, origin)[:, is_shared[g.is_present]] for g in (lone, other))
            distances[other.name] = float(np.linalg.norm(here - there, axis=0).mean())
    return min(distances, key=distances.__getitem__, default=None)

"""Spatial kernels that compare one point per group or per object."""

from collections.abc import Iterable
from typing import ClassVar, Self

import numpy as np

from stck.arrays import Floats, offsets_of
from stck.errors import StckError, is_auto, listing, require_choice
from stck.limits import MAX_TERMS, require_within
from stck.measures.base import require_coordinates
from stck.measures.spatial.base import Description, SpatialKernel
from stck.measures.spatial.elementary import ELEMENTARY, WITH_WIDTH, describe_points
from stck.measures.spatial.moments import centroids
from stck.trajectories.layout import Layout
from stck.trajectories.snapshots import Members, Snapshots


class _PointKernel(SpatialKernel):
    positive_semidefinite = True
    _stored: ClassVar[tuple[str, ...]] = ("sigma_",)

    def __init__(self, sigma: float | str = "auto", elementary: str = "rbf") -> None:
        self.sigma = sigma
        self.elementary = elementary

    @property
    def shift_invariant(self) -> bool:
        return self.elementary != "linear"

    def fit(self, snapshots: Snapshots) -> Self:
        if require_choice("elementary", self.elementary, ELEMENTARY) != "dirac":
            require_coordinates(self, snapshots)
        self.sigma_ = (
            snapshots.auto_sigma
            if is_auto(self.sigma)
            else snapshots.given_width("sigma", self.sigma)
        )
        return self

    def describe(self, members: Members, snapshots: Snapshots) -> Description:
        if snapshots.layout.categories is not None and not members.is_lone:
            raise StckError(
                f"The members of {members.name!r} are at categories, which have no centroid; "
                "use the spatial kernel Counts, Multinomial or ObjectWise."
            )
        origin = snapshots.origin * (self.elementary in WITH_WIDTH)
        return Description(
            *describe_points(self.elementary, centroids(members, origin), self.sigma_)
        )

    def negligible_norms(self, snapshots: Snapshots) -> Floats | float:
        if self.elementary != "linear":
            return 0.0
        tracks = snapshots.layout.track_of_rows()
        squares = np.square(snapshots.layout.positions).sum(axis=1)
        return 1e-15 * np.bincount(tracks, squares) / np.bincount(tracks)


class Centroid(_PointKernel):
    """The similarity of each group's mean positions, averaged over the groups.

    It compares where a group is, and ignores its shape [1]_.

    Parameters
    ----------
    sigma : float or "auto", default="auto"
        The width of "rbf" and "laplacian", in the unit of the positions. "auto" is half the root
        mean square distance of the positions from their mean.
    elementary : {"rbf", "laplacian", "linear", "dirac"}, default="rbf"
        The kernel between two points at a distance d. "rbf" is ``exp(-d² / (2 sigma²))``, and
        "laplacian" is ``exp(-d / sigma)``. "linear" is the dot product of the raw coordinates.
        "dirac" is 1 for equal points, and otherwise 0.

    Attributes
    ----------
    sigma_ : float
        The width in use.

    See Also
    --------
    stck.spatial.Distribution : Compares the groups' shapes too.
    stck.spatial.ObjectWise : Compares each object with itself.

    References
    ----------
    .. [1] K. Knauf, D. Memmert and U. Brefeld, "Spatio-temporal convolution kernels",
       section 3.4.

    Examples
    --------
    >>> import stck
    >>> narrow, wide = [[[-1, 0], [1, 0]]], [[[-5, 0], [5, 0]]]  # one frame of two objects
    >>> kernel = stck.STCK(stck.spatial.Centroid(sigma=1.0))
    >>> print(stck.gram([narrow, wide], kernel=kernel)[0, 1].round(2))
    1.0
    """


class ObjectWise(_PointKernel):
    """The similarity of each object's two positions, averaged over the objects.

    Every trajectory must have the same objects, and it matters which of them stands where [1]_.

    Parameters
    ----------
    sigma : float or "auto", default="auto"
        The width of "rbf" and "laplacian", in the unit of the positions. "auto" is half the root
        mean square distance of the positions from their mean.
    elementary : {"rbf", "laplacian", "linear", "dirac"}, default="rbf"
        The kernel between two points at a distance d. "rbf" is ``exp(-d² / (2 sigma²))``, and
        "laplacian" is ``exp(-d / sigma)``. "linear" is the dot product of the raw coordinates.
        "dirac" is 1 for equal points, and otherwise 0.

    Attributes
    ----------
    sigma_ : float
        The width in use.
    objects_ : tuple of str
        The names of the objects.

    See Also
    --------
    stck.spatial.Distribution : Lets the members of a group swap places.

    References
    ----------
    .. [1] K. Knauf, D. Memmert and U. Brefeld, "Spatio-temporal convolution kernels",
       section 3.4.

    Examples
    --------
    >>> import stck
    >>> pair, swapped = [[[0, 0], [1, 0]]], [[[1, 0], [0, 0]]]  # one frame of two objects
    >>> kernel = stck.STCK(stck.spatial.ObjectWise(sigma=1.0))
    >>> print(stck.gram([pair, swapped], kernel=kernel)[0, 1].round(2))
    0.61
    """

    _stored = ("sigma_", "objects_")

    def fit(self, snapshots: Snapshots) -> Self:
        layout = snapshots.layout
        self.objects_ = tuple(sorted(set(layout.objects.in_use()).union(*set(layout.never_seen))))
        require_within(
            "objects", len(self.objects_), MAX_TERMS, "use the spatial kernel Distribution"
        )
        return super().fit(snapshots)

    def check_training_set(self, snapshots: Snapshots) -> None:
        self._require_same_objects(snapshots.layout)

    def split(self, snapshots: Snapshots) -> Iterable[Members]:
        self._require_same_objects(snapshots.layout)
        return snapshots.split(snapshots.layout.objects.among(self.objects_))

    def _require_same_objects(self, layout: Layout) -> None:
        names = layout.objects.names
        tracks, objects = layout.appearances(layout.objects)
        is_known = np.isin(names, self.objects_)[objects]
        is_suspect = np.bincount(tracks, is_known) != len(self.objects_)
        is_suspect[tracks[~is_known]] = True
        edges = offsets_of(np.bincount(tracks))
        for track in np.flatnonzero(is_suspect):
            own = {
                names[code] for code in objects[edges[track] : edges[track + 1]]
            } | layout.never_seen[track]
            if own != set(self.objects_):
                raise StckError(
                    "ObjectWise needs the same objects in every trajectory, "
                    f"but {str(layout.ids[track])!r} differs from the rest "
                    f"in {listing(sorted(own ^ set(self.objects_)))}; "
                    "use the spatial kernel Distribution, which compares groups."
                )
